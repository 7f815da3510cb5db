//! Any file is read or refused, and every rejected row has a cause.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(report) = shorthop_transfer::check(bytes) {
        assert_eq!(report.problems().map(|(_, rows)| rows).sum::<u64>(), report.rejected());
    }
});
