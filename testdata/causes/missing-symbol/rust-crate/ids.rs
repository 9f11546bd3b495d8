#[no_mangle]
pub extern "C" fn own_id() -> u32 {
    std::process::id()
}
