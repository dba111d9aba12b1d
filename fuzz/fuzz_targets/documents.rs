//! Any bytes give a document whose places fit its text, or an error.

#![no_main]

use libfuzzer_sys::fuzz_target;
use structout_documents::Reader;

fuzz_target!(|bytes: &[u8]| {
    if let Ok(document) = Reader::new().without_ocr().read(bytes) {
        let all = 0..document.text().len();
        assert!(document.place(all.clone()).is_some());
        assert!(document.regions(all).iter().all(|region| region.page >= 1));
    }
});
