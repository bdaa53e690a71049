//! The program that stands in for every fake. It only does what the worker tells it.
//!
//! It is static and uses no libc, since starting it is most of what a faked call costs.

#![no_std]
#![no_main]
#![no_builtins]

mod acting;
mod wire;

use core::arch::naked_asm;

#[unsafe(no_mangle)]
#[unsafe(naked)]
extern "C" fn _start() -> ! {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov rdi, rsp", "call {}", sym main);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x0, sp", "bl {}", sym main);
}

/// # Safety
/// `stack` must be the stack that the kernel prepared: argc, argv and the environment, each list ending in null.
unsafe extern "C" fn main(stack: *const u64) -> ! {
    // SAFETY: the layout is the caller's promise, and the shim puts the ticket first.
    unsafe { acting::act(stack.add(1), stack.add(*stack as usize + 2)) }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    acting::exit(acting::BROKEN)
}
