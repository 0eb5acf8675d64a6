//! `math` and `math/bits`. As in cue, powers and logarithms are decimal and the rest is binary.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, One, RoundingMode, Signed, ToPrimitive, Zero};

use super::call::{Builtin, Call, function, validator};
use super::list::whole;
use crate::eval::error::Res;
use crate::eval::number::{self, MAX_EXPONENT, product, quotient, rounded};
use crate::eval::value::{Kinds, Val};

/// The digits that series are summed to, so that 34 of them are right.
const WORKING_DIGITS: u64 = 60;

pub(super) static CONSTANTS: &[(&str, &str)] = &[
    ("E", "2.71828182845904523536028747135266249775724709369995957496696763"),
    ("Pi", "3.14159265358979323846264338327950288419716939937510582097494459"),
    ("Phi", "1.61803398874989484820458683436563811772030917980576286213544861"),
    ("Sqrt2", "1.41421356237309504880168872420969807856967187537694807317667974"),
    ("SqrtE", "1.64872127070012814684865078781416357165377610071014801157507931"),
    ("SqrtPi", "1.77245385090551602729816748334114518279754945612238712821380779"),
    ("SqrtPhi", "1.27201964951406896425242246173749149171560804184009624861664038"),
    ("Ln2", "0.693147180559945309417232121458176568075500134360255254120680009"),
    ("Log2E", "1.442695040888963407359924681001892137426645954152985934135449408"),
    ("Ln10", "2.3025850929940456840179914546843642076011014886287729760333278"),
    ("Log10E", "0.43429448190325182765112891891660508229439700580366656611445378"),
    ("MaxExp", "2147483647"),
    ("MinExp", "-2147483648"),
    ("MaxPrec", "4294967295"),
    ("MaxBase", "62"),
    ("ToNearestEven", "0"),
    ("ToNearestAway", "1"),
    ("ToZero", "2"),
    ("AwayFromZero", "3"),
    ("ToNegativeInf", "4"),
    ("ToPositiveInf", "5"),
    ("Below", "-1"),
    ("Exact", "0"),
    ("Above", "1"),
];

pub(super) static FUNCTIONS: &[Builtin] = &[
    function("math.Floor", 1, |c| round(c, RoundingMode::Floor)),
    function("math.Ceil", 1, |c| round(c, RoundingMode::Ceiling)),
    function("math.Trunc", 1, |c| round(c, RoundingMode::Down)),
    function("math.Round", 1, |c| round(c, RoundingMode::HalfUp)),
    function("math.RoundToEven", 1, |c| round(c, RoundingMode::HalfEven)),
    validator("math.MultipleOf", 2, Kinds::NUMBER, |c| {
        match (c.get::<BigDecimal>(0)?, c.get::<BigDecimal>(1)?) {
            (_, unit) if unit.is_zero() => c.fail("division by zero"),
            (number, unit) => c.give((number % unit).is_zero()),
        }
    }),
    function("math.Abs", 1, |c| whole(c, c.get::<BigDecimal>(0)?.abs())),
    function("math.Copysign", 2, |c| {
        let size = c.get::<BigDecimal>(0)?.abs();
        whole(c, if c.get::<BigDecimal>(1)?.is_negative() { -size } else { size })
    }),
    function("math.Dim", 2, |c| whole(c, (c.get::<BigDecimal>(0)? - c.get::<BigDecimal>(1)?).max(0.into()))),
    validator("math.Signbit", 1, Kinds::NUMBER, |c| c.give(c.get::<BigDecimal>(0)?.is_negative())),
    function("math.Cbrt", 1, |c| inexact(c, c.get::<BigDecimal>(0)?.cbrt())),
    function("math.Exp", 1, |c| inexact(c, exp(c, &c.get(0)?)?)),
    function("math.Exp2", 1, |c| power(c, &2.into(), &c.get(0)?)),
    function("math.Pow", 2, |c| power(c, &c.get(0)?, &c.get(1)?)),
    function("math.Pow10", 1, |c| whole(c, BigDecimal::new(1.into(), c.int(0)?.saturating_neg()))),
    function("math.Log", 1, |c| inexact(c, ln(c, &c.get(0)?)?)),
    function("math.Log10", 1, |c| inexact(c, ln(c, &c.get(0)?)? / ln(c, &10.into())?)),
    function("math.Log2", 1, |c| inexact(c, ln(c, &c.get(0)?)? / ln(c, &2.into())?)),
    function("math.Jacobi", 2, jacobi),
    function("math.Ilogb", 1, |c| c.give(i64::from(libm::ilogb(c.get(0)?)))),
    function("math.Logb", 1, |c| binary(c, c.get::<f64>(0)?.abs().log2().floor())),
    function("math.Ldexp", 2, |c| binary(c, libm::ldexp(c.get(0)?, c.int(1)?.clamp(-9999, 9999) as i32))),
    function("math.Jn", 2, |c| binary(c, libm::jn(c.int(0)?.clamp(-9999, 9999) as i32, c.get(1)?))),
    function("math.Yn", 2, |c| binary(c, libm::yn(c.int(0)?.clamp(-9999, 9999) as i32, c.get(1)?))),
    function("math.Atan2", 2, |c| binary(c, libm::atan2(c.get(0)?, c.get(1)?))),
    function("math.Hypot", 2, |c| binary(c, libm::hypot(c.get(0)?, c.get(1)?))),
    function("math.Mod", 2, |c| binary(c, libm::fmod(c.get(0)?, c.get(1)?))),
    function("math.Remainder", 2, |c| binary(c, libm::remainder(c.get(0)?, c.get(1)?))),
    function("math.Sqrt", 1, |c| binary(c, libm::sqrt(c.get(0)?))),
    function("math.Sin", 1, |c| binary(c, libm::sin(c.get(0)?))),
    function("math.Cos", 1, |c| binary(c, libm::cos(c.get(0)?))),
    function("math.Tan", 1, |c| binary(c, libm::tan(c.get(0)?))),
    function("math.Asin", 1, |c| binary(c, libm::asin(c.get(0)?))),
    function("math.Acos", 1, |c| binary(c, libm::acos(c.get(0)?))),
    function("math.Atan", 1, |c| binary(c, libm::atan(c.get(0)?))),
    function("math.Sinh", 1, |c| binary(c, libm::sinh(c.get(0)?))),
    function("math.Cosh", 1, |c| binary(c, libm::cosh(c.get(0)?))),
    function("math.Tanh", 1, |c| binary(c, libm::tanh(c.get(0)?))),
    function("math.Asinh", 1, |c| binary(c, libm::asinh(c.get(0)?))),
    function("math.Acosh", 1, |c| binary(c, libm::acosh(c.get(0)?))),
    function("math.Atanh", 1, |c| binary(c, libm::atanh(c.get(0)?))),
    function("math.Erf", 1, |c| binary(c, libm::erf(c.get(0)?))),
    function("math.Erfc", 1, |c| binary(c, libm::erfc(c.get(0)?))),
    function("math.Erfinv", 1, |c| binary(c, inverse_erf(c.get(0)?))),
    function("math.Erfcinv", 1, |c| binary(c, inverse_erf(1.0 - c.get::<f64>(0)?))),
    function("math.Expm1", 1, |c| binary(c, libm::expm1(c.get(0)?))),
    function("math.Log1p", 1, |c| binary(c, libm::log1p(c.get(0)?))),
    function("math.Gamma", 1, |c| binary(c, libm::tgamma(c.get(0)?))),
    function("math.J0", 1, |c| binary(c, libm::j0(c.get(0)?))),
    function("math.J1", 1, |c| binary(c, libm::j1(c.get(0)?))),
    function("math.Y0", 1, |c| binary(c, libm::y0(c.get(0)?))),
    function("math.Y1", 1, |c| binary(c, libm::y1(c.get(0)?))),
];

pub(super) static BITS: &[Builtin] = &[
    function("bits.Lsh", 2, |c| c.give(c.get::<BigInt>(0)? << bit(c)?)),
    function("bits.Rsh", 2, |c| c.give(c.get::<BigInt>(0)? >> bit(c)?)),
    function("bits.At", 2, |c| c.give(i64::from(c.get::<BigInt>(0)?.bit(c.get::<usize>(1)? as u64)))),
    function("bits.Set", 3, |c| {
        let mut number: BigInt = c.get(0)?;
        number.set_bit(bit(c)? as u64, c.get::<usize>(2)? != 0);
        c.give(number)
    }),
    function("bits.And", 2, |c| c.give(c.get::<BigInt>(0)? & c.get::<BigInt>(1)?)),
    function("bits.Or", 2, |c| c.give(c.get::<BigInt>(0)? | c.get::<BigInt>(1)?)),
    function("bits.Xor", 2, |c| c.give(c.get::<BigInt>(0)? ^ c.get::<BigInt>(1)?)),
    function("bits.Clear", 2, |c| c.give(c.get::<BigInt>(0)? & !c.get::<BigInt>(1)?)),
    function("bits.OnesCount", 1, |c| c.give(c.get::<BigInt>(0)?.magnitude().count_ones() as i64)),
    function("bits.Len", 1, |c| c.give(c.get::<BigInt>(0)?.bits() as i64)),
];

fn bit<'a>(call: &Call<'_, 'a>) -> Res<'a, usize> {
    call.check(
        Some(call.get(1)?).filter(|&bit| bit <= 3 * MAX_EXPONENT as usize).ok_or("the result is too large"),
    )
}

fn round<'a>(call: &Call<'_, 'a>, mode: RoundingMode) -> Res<'a, Val<'a>> {
    whole(call, call.get::<BigDecimal>(0)?.with_scale_round(0, mode))
}

fn binary<'a>(call: &Call<'_, 'a>, result: f64) -> Res<'a, Val<'a>> {
    call.session.shortest_float(result, call.span)
}

fn inexact<'a>(call: &Call<'_, 'a>, result: BigDecimal) -> Res<'a, Val<'a>> {
    whole(call, rounded(result).normalized())
}

fn exp<'a>(call: &Call<'_, 'a>, x: &BigDecimal) -> Res<'a, BigDecimal> {
    let size = number::to_f64(x).abs();
    if size > 2.0 * MAX_EXPONENT as f64 {
        return call.fail("the result is too large");
    }
    // The series converges quickly near zero, and squaring undoes the halving.
    let halvings = size.log2().max(0.0) as u32 + 4;
    let small = (x / BigDecimal::from(1u64 << halvings)).with_prec(WORKING_DIGITS);
    let (mut sum, mut term) = (BigDecimal::one(), BigDecimal::one());
    for n in 1..40 {
        term = (term * &small / BigDecimal::from(n)).with_prec(WORKING_DIGITS);
        sum += term.with_scale(2 * WORKING_DIGITS as i64);
    }
    Ok((0..halvings).fold(sum, |value, _| value.square().with_prec(WORKING_DIGITS)))
}

fn ln<'a>(call: &Call<'_, 'a>, x: &BigDecimal) -> Res<'a, BigDecimal> {
    if !x.is_positive() {
        return call.fail("the argument must be positive");
    }
    if x.is_one() {
        return Ok(0.into());
    }
    let digits = x.digits() as i64;
    let mantissa = number::to_f64(&BigDecimal::new(x.as_bigint_and_scale().0.into_owned(), digits));
    let estimate = mantissa.ln() + (digits - x.fractional_digit_count()) as f64 * std::f64::consts::LN_10;
    // Halley's method triples the correct digits in each step.
    (0..2).try_fold(call.check(BigDecimal::try_from(estimate))?, |y, _| {
        let power = exp(call, &y)?;
        Ok((y + (x - &power).double() / (x + &power)).with_prec(WORKING_DIGITS))
    })
}

fn power<'a>(call: &Call<'_, 'a>, base: &BigDecimal, exponent: &BigDecimal) -> Res<'a, Val<'a>> {
    if base.is_zero() {
        return if exponent.is_positive() { call.give(0i64) } else { call.fail("the result is undefined") };
    }
    let Some(count) = exponent.to_i32().filter(|_| exponent.is_integer()) else {
        return inexact(call, exp(call, &(ln(call, base)? * exponent))?);
    };
    let bits = (0..32).rev().map(|bit| count.unsigned_abs() >> bit & 1 == 1);
    let result = bits.fold(BigDecimal::one(), |result, bit| {
        let squared = product(&result, &result);
        let next = if bit { product(&squared, base) } else { squared };
        if next.digits() > WORKING_DIGITS { next.with_prec(WORKING_DIGITS) } else { next }
    });
    whole(
        call,
        if count < 0 { quotient(&1.into(), &result).with_prec(number::PRECISION) } else { rounded(result) },
    )
}

fn inverse_erf(y: f64) -> f64 {
    if y.abs() >= 1.0 {
        return f64::NAN;
    }
    let slope = |x: f64| std::f64::consts::FRAC_2_SQRT_PI * (-x * x).exp();
    (0..100).fold(0.0, |x, _| x - (libm::erf(x) - y) / slope(x))
}

fn jacobi<'a>(call: &Call<'_, 'a>) -> Res<'a, Val<'a>> {
    let (mut a, n): (BigInt, BigInt) = (call.get(0)?, call.get(1)?);
    if !n.bit(0) {
        return call.fail("the second argument must be odd");
    }
    let mut sign: i64 = if a.is_negative() && n.is_negative() { -1 } else { 1 };
    let mut n = n.abs();
    loop {
        a = (a % &n + &n) % &n;
        let Some(twos) = a.trailing_zeros() else { return call.give(if n.is_one() { sign } else { 0 }) };
        a >>= twos;
        if (twos % 2 == 1 && n.bit(1) != n.bit(2)) != (a.bit(1) && n.bit(1)) {
            sign = -sign;
        }
        std::mem::swap(&mut a, &mut n);
    }
}
