//! The search for an RSA key, which can take longer than all the rest of a rendering.
//!
//! `rsa::PrivateKey::new` finds its primes with `crypto-primes`, one after the other. This makes the same
//! calls on several threads, and does no arithmetic of its own.

use std::sync::atomic::{AtomicUsize, Ordering};

use crypto_bigint::{BoxedUint, Uint};
use crypto_primes::hazmat::{SetBits, SmallFactorsSieveFactory};
use crypto_primes::{Error, Flavor, is_prime, sieve_and_find};
use cuechart_data::parallel;
use rsa::PrivateKey;

const EXPONENT: u32 = 65537;

/// A key whose two primes each have `LIMBS` words.
pub(super) fn generate<const LIMBS: usize>() -> Result<PrivateKey, Error> {
    let count = AtomicUsize::new(0);
    let is_done = || count.load(Ordering::Relaxed) >= 2;
    let search = || {
        let mut found: Vec<BoxedUint> = Vec::new();
        while let Some(prime) = random_prime::<LIMBS>(is_done)? {
            found.push(prime.into());
            count.fetch_add(1, Ordering::Relaxed);
        }
        Ok(found)
    };
    let shares = parallel::run(usize::MAX, search).into_iter().collect::<Result<Vec<_>, Error>>()?;
    let primes = shares.into_iter().flatten().take(2).collect();
    // One pair in 30,000 does not go with the exponent.
    PrivateKey::from_primes(primes, EXPONENT.into()).or_else(|_| generate::<LIMBS>())
}

/// The first prime after a random start, or `None` once the search is done. Each prime needs a start of its
/// own, since the product of two that lie close is easy to factor.
fn random_prime<const LIMBS: usize>(is_done: impl Fn() -> bool) -> Result<Option<Uint<LIMBS>>, Error> {
    let sieves = SmallFactorsSieveFactory::new(Flavor::Any, Uint::<LIMBS>::BITS, SetBits::TwoMsb)?;
    let last =
        sieve_and_find(&mut rand::rng(), sieves, |_, number| is_done() || is_prime(Flavor::Any, number))?;
    // A search that was cut short ends on a number that nobody has tested.
    Ok(last.filter(|_| !is_done()))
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
