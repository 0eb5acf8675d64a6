//! The search for an RSA key, which can take longer than all the rest of a rendering.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod fermat;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crypto_bigint::{BoxedUint, Uint};
use crypto_primes::hazmat::{SetBits, SieveFactory, SmallFactorsSieveFactory};
use crypto_primes::{Error, Flavor, is_prime};
use cuechart_data::parallel;
use rsa::PrivateKey;

const EXPONENT: u32 = 65537;

/// A key whose two primes each have `LIMBS` words. All cores search.
pub(super) fn generate<const LIMBS: usize>() -> Result<PrivateKey, Error> {
    let (found, count) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
    let is_done = || count.load(Ordering::Relaxed) >= 2;
    let search = || -> Result<(), Error> {
        while !is_done() {
            if let Some(prime) = random_prime::<LIMBS>(is_done)? {
                found.lock().unwrap_or_else(PoisonError::into_inner).push(prime.into());
                count.fetch_add(1, Ordering::Relaxed);
            }
        }
        Ok(())
    };
    parallel::run(usize::MAX, search).into_iter().collect::<Result<(), _>>()?;
    let mut primes: Vec<BoxedUint> = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    primes.truncate(2);
    // One pair in 30,000 does not go with the exponent.
    PrivateKey::from_primes(primes, EXPONENT.into()).or_else(|_| generate::<LIMBS>())
}

/// The first prime after a random start, unless the search ends before. Each prime needs a start of its own,
/// since the product of two that lie close is easy to factor.
fn random_prime<const LIMBS: usize>(is_done: impl Fn() -> bool) -> Result<Option<Uint<LIMBS>>, Error> {
    let mut sieves = SmallFactorsSieveFactory::new(Flavor::Any, Uint::<LIMBS>::BITS, SetBits::TwoMsb)?;
    let Some(mut sieve) = sieves.make_sieve(&mut rand::rng(), None)? else { return Ok(None) };
    let batches =
        std::iter::from_fn(|| sieve.by_ref().take(fermat::BATCH).collect::<Vec<_>>().try_into().ok());
    let judged = batches.flat_map(|batch| fermat::passes(&batch).into_iter().zip(batch));
    let mut likely = judged.take_while(|_| !is_done()).filter_map(|(passes, n)| passes.then_some(n));
    Ok(likely.find(|candidate| is_prime(Flavor::Any, candidate)))
}

#[cfg(test)]
mod tests {
    use rsa::traits::{PrivateKeyParts, PublicKeyParts};

    use super::*;

    #[test]
    fn a_key_has_its_full_length_and_is_sound() {
        let key = generate::<{ crypto_bigint::U1024::LIMBS }>().unwrap();
        assert_eq!(key.n().bit_width(), 2048);
        key.validate().unwrap();
        let [p, q] = key.primes() else { panic!() };
        assert!(p.max(q).wrapping_sub(p.min(q).clone().get()).bit_width() > 924, "the primes lie close");
    }
}
