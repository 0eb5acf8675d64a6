//! Fermat's test to the base 2, which every odd prime passes and nearly nothing else.
//!
//! Refusing candidates is most of the search. This test only chooses those that get the full one, so the
//! soundness of a key does not rest on it. A candidate may become a secret, so its bits must not choose a
//! branch.

use crypto_bigint::modular::{FixedMontyForm, FixedMontyParams};
use crypto_bigint::{CtSelect, Uint};

/// How many candidates are tested together.
pub(super) const BATCH: usize = 4;

/// Each candidate must be odd and have its highest bit set.
pub(super) fn passes<const LIMBS: usize>(candidates: &[Uint<LIMBS>; BATCH]) -> [bool; BATCH] {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        #[expect(unsafe_code)]
        return unsafe { super::avx2::passes(candidates) };
    }
    candidates.each_ref().map(passes_alone)
}

/// It multiplies by doubling, and so takes little more than half the time of a general power.
fn passes_alone<const LIMBS: usize>(candidate: &Uint<LIMBS>) -> bool {
    let Some(modulus) = candidate.to_odd().into_option() else { return false };
    let one = FixedMontyForm::one(&FixedMontyParams::new_vartime(modulus));
    let power = (0..Uint::<LIMBS>::BITS).rev().fold(one, |power, bit| {
        let square = power.square();
        square.ct_select(&square.double(), candidate.bit(bit))
    });
    power == one.double()
}

#[cfg(test)]
mod tests {
    use crypto_bigint::{U64, U256, U1024, U2048};
    use crypto_primes::{Flavor, is_prime};
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_passes_the_primes_and_little_else() {
        let is_misjudged = |n: &U64| passes_alone(n) != is_prime(Flavor::Any, n);
        let misjudged: Vec<u64> = (3..1200).filter(|&n| is_misjudged(&U64::from_u64(n))).collect();
        assert_eq!(misjudged, [341, 561, 645, 1105]);
    }

    #[test]
    fn each_of_a_batch_is_judged_by_itself() {
        let mut random = StdRng::seed_from_u64(1);
        let mut primes = [0; BATCH];
        for _ in 0..500 {
            let batch = std::array::from_fn(|_| U64::from_u64(random.random::<u64>() | 1 << 63 | 1));
            let wanted = batch.map(|n| is_prime(Flavor::Any, &n));
            assert_eq!(passes(&batch), wanted, "{batch:?}");
            primes.iter_mut().zip(wanted).for_each(|(count, is_prime)| *count += u32::from(is_prime));
        }
        assert!(primes.iter().all(|&count| count > 10), "{primes:?}");
    }

    /// The last prime of a width has the largest digits, and the first the most zeros.
    #[test]
    fn it_passes_the_first_and_the_last_prime_of_each_width() {
        fn check<const LIMBS: usize>(first: u32, last: u32) {
            let above =
                |step| Uint::<LIMBS>::ONE.shl(Uint::<LIMBS>::BITS - 1).wrapping_add(&Uint::from_u32(step));
            let below = |step| Uint::<LIMBS>::from_u32(step).wrapping_neg();
            let batch = [above(first), above(first - 2), below(last), below(last - 2)];
            assert_eq!(passes(&batch), [true, false, true, false], "{LIMBS} words");
        }
        check::<{ U256::LIMBS }>(95, 189);
        check::<{ U1024::LIMBS }>(1155, 105);
        check::<{ U2048::LIMBS }>(1919, 1557);
    }
}
