//! Fermat's test on four candidates at once, each in one lane of the processor's vectors. It takes a
//! quarter to a third of the time of testing them in turn.

use std::arch::x86_64::{
    __m256i as Lanes, _mm256_add_epi64 as add, _mm256_and_si256 as and, _mm256_extract_epi64 as lane,
    _mm256_mul_epu32 as multiply_low_halves, _mm256_or_si256 as or, _mm256_set1_epi64x as repeat,
    _mm256_setr_epi64x as lanes, _mm256_sllv_epi64 as shift_left, _mm256_srli_epi64 as shift_right,
    _mm256_xor_si256 as xor,
};

use crypto_bigint::{NonZero, Uint};

/// With digits this short, a whole column of a square of 2,048 bits adds up within a lane's 64 bits.
const DIGIT_BITS: u32 = 28;
/// How many digits multiply a number in one pass over it.
const ROWS: usize = 4;

#[target_feature(enable = "avx2")]
pub(super) fn passes<const LIMBS: usize>(candidates: &[Uint<LIMBS>; 4]) -> [bool; 4] {
    const { assert!(Uint::<LIMBS>::BITS <= 2048) };
    // In Montgomery's form, x is held as x * 2^shift. Three spare bits keep a doubled square below 2n.
    let length = (Uint::<LIMBS>::BITS + 3).div_ceil(DIGIT_BITS).next_multiple_of(ROWS as u32);
    let shift = length * DIGIT_BITS;
    let one = candidates.map(|n| {
        let modulus = NonZero::new(n).unwrap_or(NonZero::ONE);
        (Uint::<LIMBS>::BITS..shift).fold(n.wrapping_neg(), |power, _| power.double_mod(&modulus))
    });
    // An exponent that is less by the shift leaves 2^(n-1) itself, which need not be converted back.
    let exponents = candidates.map(|n| n.wrapping_sub(&Uint::from_u32(shift + 1)));

    let mut moduli = Moduli::new(digits(candidates, length));
    let mut power = digits(&one, length);
    for bit in (0..Uint::<LIMBS>::BITS).rev() {
        let [a, b, c, d] = exponents.each_ref().map(|exponent| exponent.bit_vartime(bit).into());
        moduli.square(&mut power, lanes(a, b, c, d));
    }

    // The power is below 2n, so it can be 1 in two ways.
    let is_one = are_equal(&power, &digits(&[Uint::<LIMBS>::ONE; 4], length));
    let is_one_more = are_equal(&power, &digits(&candidates.map(|n| n.wrapping_add(&Uint::ONE)), length));
    std::array::from_fn(|index| is_one[index] | is_one_more[index])
}

/// The lowest digit comes first.
#[target_feature(enable = "avx2")]
fn digits<const LIMBS: usize>(numbers: &[Uint<LIMBS>; 4], length: u32) -> Vec<Lanes> {
    let digit = |place: u32| {
        let [a, b, c, d] = numbers.map(|n| n.unbounded_shr_vartime(place * DIGIT_BITS).as_words()[0] as i64);
        low_digit(lanes(a, b, c, d))
    };
    (0..length).map(digit).collect()
}

#[target_feature(enable = "avx2")]
fn are_equal(left: &[Lanes], right: &[Lanes]) -> [bool; 4] {
    let bits = left.iter().zip(right).fold(repeat(0), |bits, (&left, &right)| or(bits, xor(left, right)));
    [lane::<0>(bits), lane::<1>(bits), lane::<2>(bits), lane::<3>(bits)].map(|bits| bits == 0)
}

struct Moduli {
    digits: Vec<Lanes>,
    /// -1/n, in its low half.
    inverse: Lanes,
    /// Room for a square, whose digits are not carried yet.
    columns: Vec<Lanes>,
}

impl Moduli {
    #[target_feature(enable = "avx2")]
    fn new(digits: Vec<Lanes>) -> Moduli {
        // 1 is right in its lowest bit, and each of Newton's steps doubles the bits that are.
        let step =
            |guess, _| multiply_low_halves(guess, add(repeat(2), multiply_low_halves(guess, digits[0])));
        Moduli { inverse: (0..5).fold(repeat(1), step), columns: vec![repeat(0); 2 * digits.len()], digits }
    }

    /// Montgomery's squaring. It also doubles the lanes where `doubles` is 1.
    #[target_feature(enable = "avx2")]
    fn square(&mut self, number: &mut [Lanes], doubles: Lanes) {
        let columns = self.columns.as_mut_slice();
        columns.fill(repeat(0));
        for (index, block) in number.as_chunks::<ROWS>().0.iter().enumerate() {
            let (start, factors) = (index * ROWS, block.map(|digit| shift_left(digit, doubles)));
            add_product(&mut columns[2 * start..], factors, block);
            // The product of two different blocks comes up twice.
            let factors = factors.map(|factor| add(factor, factor));
            add_product(&mut columns[2 * start + ROWS..], factors, &number[start + ROWS..]);
        }

        // Add the multiple of n that clears the low half. Its digits depend on the low digits of n alone.
        let (low, high) = self.digits.split_at(ROWS);
        let mut carry = repeat(0);
        for start in (0..number.len()).step_by(ROWS) {
            let mut factors = [repeat(0); ROWS];
            for (place, factor) in (start..).zip(&mut factors) {
                *factor = low_digit(multiply_low_halves(add(columns[place], carry), self.inverse));
                add_product(&mut columns[place..], [*factor], low);
                carry = high_digits(add(columns[place], carry));
            }
            add_product(&mut columns[start + ROWS..], factors, high);
        }

        for (digit, &column) in number.iter_mut().zip(&columns[self.digits.len()..]) {
            let sum = add(column, carry);
            (*digit, carry) = (low_digit(sum), high_digits(sum));
        }
    }
}

/// Adds the product of a short number and a long one, without carrying.
#[inline]
#[target_feature(enable = "avx2")]
fn add_product<const N: usize>(columns: &mut [Lanes], short: [Lanes; N], long: &[Lanes]) {
    let (columns, rest) = columns.split_at_mut(long.len());
    // What the coming columns have got so far stays in registers.
    let mut pending = [repeat(0); N];
    for (column, &digit) in columns.iter_mut().zip(long) {
        *column = add(*column, add(pending[0], multiply_low_halves(short[0], digit)));
        for row in 1..N {
            pending[row - 1] = add(pending[row], multiply_low_halves(short[row], digit));
        }
    }
    for (column, sum) in rest[..N - 1].iter_mut().zip(pending) {
        *column = add(*column, sum);
    }
}

#[target_feature(enable = "avx2")]
fn low_digit(sum: Lanes) -> Lanes {
    and(sum, repeat((1 << DIGIT_BITS) - 1))
}

#[target_feature(enable = "avx2")]
fn high_digits(sum: Lanes) -> Lanes {
    shift_right::<{ DIGIT_BITS as i32 }>(sum)
}
