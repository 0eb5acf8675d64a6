//! The search for an RSA key, which can take longer than all the rest of a rendering.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crypto_bigint::modular::{FixedMontyForm, FixedMontyParams};
use crypto_bigint::{BoxedUint, CtSelect, Uint};
use crypto_primes::hazmat::{SetBits, SmallFactorsSieveFactory};
use crypto_primes::{Flavor, is_prime, sieve_and_find};
use cuechart_data::parallel;
use rsa::PrivateKey;

const EXPONENT: u32 = 65537;

/// A key whose two primes each have `LIMBS` words. All cores search.
pub(super) fn generate<const LIMBS: usize>() -> Result<PrivateKey, crypto_primes::Error> {
    let (found, count) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
    let is_done = || count.load(Ordering::Relaxed) >= 2;
    let search = || -> Result<(), crypto_primes::Error> {
        while !is_done() {
            let sieves = SmallFactorsSieveFactory::new(Flavor::Any, Uint::<LIMBS>::BITS, SetBits::TwoMsb)?;
            let ends = |_: &mut _, candidate: &Uint<LIMBS>| {
                is_done() || may_be_prime(candidate) && is_prime(Flavor::Any, candidate)
            };
            // Once the search is done, the candidate that ends it has not been tested.
            if let Some(prime) = sieve_and_find(&mut rand::rng(), sieves, ends)?.filter(|_| !is_done()) {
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

/// Fermat's test to the base 2, which every odd prime passes. It multiplies by doubling, and so refuses
/// nearly all other candidates in little more than half the time of the full test.
fn may_be_prime<const LIMBS: usize>(candidate: &Uint<LIMBS>) -> bool {
    let Some(modulus) = candidate.to_odd().into_option() else { return false };
    let one = FixedMontyForm::one(&FixedMontyParams::new_vartime(modulus));
    let power = (0..Uint::<LIMBS>::BITS).rev().fold(one, |power, bit| {
        let square = power.square();
        // The candidate may become a secret, so its bits must not choose a branch.
        square.ct_select(&square.double(), candidate.bit(bit))
    });
    power == one.double()
}

#[cfg(test)]
mod tests {
    use crypto_bigint::{U64, U256};
    use rsa::traits::PublicKeyParts;

    use super::*;

    #[test]
    fn the_quick_test_passes_the_primes_and_little_else() {
        let is_misjudged = |n: &U64| may_be_prime(n) != is_prime(Flavor::Any, n);
        let misjudged: Vec<u64> = (3..1200).filter(|&n| is_misjudged(&U64::from_u64(n))).collect();
        assert_eq!(misjudged, [341, 561, 645, 1105]);
        assert!(may_be_prime(&U256::MAX.wrapping_sub(&U256::from_u8(188))));
        assert!(!may_be_prime(&U256::MAX.wrapping_sub(&U256::from_u8(186))));
    }

    #[test]
    fn a_key_has_its_full_length_and_is_sound() {
        let key = generate::<{ crypto_bigint::U1024::LIMBS }>().unwrap();
        assert_eq!(key.n().bit_width(), 2048);
        key.validate().unwrap();
    }
}
