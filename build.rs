//! Builds the relay and the shim in `stubs/`, which the library embeds.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-check-cfg=cfg(drills)");
    for source in ["stubs/relay.rs", "stubs/acting.rs", "stubs/wire.rs", "stubs/shim"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let target = env::var("TARGET")?;
    if !matches!(target.as_str(), "x86_64-unknown-linux-gnu" | "aarch64-unknown-linux-gnu") {
        return Ok(());
    }
    println!("cargo::rustc-cfg=drills");
    // Relocating the command takes a tenth of a drill's time.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let freestanding =
        ["-Crelocation-model=static", "-Clink-arg=-static", "-Clink-arg=-nostartfiles"];
    compile(&target, "stubs/relay.rs", "relay", &freestanding)?;
    // Every program that a script starts loads the shim, so it gets as few mappings as possible.
    // Binding a symbol late would have each fork of bash do it again.
    let compact =
        ["--crate-type=cdylib", "-Clink-arg=-nostartfiles", "-Clink-arg=-Wl,-z,now,-z,norelro"];
    compile(&target, "stubs/shim/lib.rs", "shim.so", &compact)
}

fn compile(target: &str, source: &str, output: &str, flags: &[&str]) -> Result<(), Box<dyn Error>> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args([
        "--edition=2024",
        "-Copt-level=s",
        "-Cpanic=abort",
        "-Clto",
        "-Cstrip=symbols",
        "--target",
        target,
    ]);
    rustc.args(flags).arg(source).arg("-o").arg(Path::new(&env::var("OUT_DIR")?).join(output));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    match rustc.status()?.success() {
        true => Ok(()),
        false => Err(format!("could not compile {source}").into()),
    }
}
