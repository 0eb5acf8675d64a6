//! Links the binary so that it starts quickly on Linux.

use std::env;

/// A linker script that puts the code of a usual run together, which `cargo xtask layout` writes.
const LAYOUT: &str = "src/layout.ld";

fn main() {
    let variable = |name: &str| env::var(name).unwrap_or_default();
    // Not every linker takes the script, so it is only for the one that Rust brings along for this target.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let has_own_linker = flags.contains("link") || !variable("RUSTC_LINKER").is_empty();
    if variable("TARGET") == "x86_64-unknown-linux-gnu" && variable("OPT_LEVEL") == "3" && !has_own_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/{LAYOUT}", variable("CARGO_MANIFEST_DIR"));
        println!("cargo::rerun-if-changed={LAYOUT}");
        // With the unwinder linked in, a start loads no library but libc.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
