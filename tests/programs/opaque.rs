/// As `std::hint::black_box`, which Debian 12's rustc lacks.
#[inline(always)]
pub fn black_box<T>(value: T) -> T {
    unsafe { std::arch::asm!("/* {0} */", in(reg) &value) };
    value
}
