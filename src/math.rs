//! The four functions that the program would otherwise take from the system's `libm`. Loading that library
//! takes a twentieth of a small chart's time.

#![allow(
    unsafe_code,
    reason = "these stand in for C's functions, under their names and with their signatures"
)]

#[unsafe(no_mangle)]
extern "C" fn exp(x: f64) -> f64 {
    libm::exp(x)
}

#[unsafe(no_mangle)]
extern "C" fn log(x: f64) -> f64 {
    libm::log(x)
}

#[unsafe(no_mangle)]
extern "C" fn log2(x: f64) -> f64 {
    libm::log2(x)
}

#[unsafe(no_mangle)]
extern "C" fn pow(x: f64, y: f64) -> f64 {
    libm::pow(x, y)
}
