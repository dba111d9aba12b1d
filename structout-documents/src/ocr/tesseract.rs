//! OCR by the `tesseract` program.

use super::{Ocr, OcrError, OcrWord};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// OCR by the `tesseract` program, which Debian has in the package `tesseract-ocr`.
#[derive(Debug, Clone)]
pub struct Tesseract {
    program: PathBuf,
    languages: String,
}

impl Tesseract {
    /// The program on the `PATH`, for English.
    pub fn new() -> Self {
        Self {
            program: "tesseract".into(),
            languages: "eng".into(),
        }
    }

    /// Sets the languages, such as `deu+eng`. The data of each must be installed.
    #[must_use]
    pub fn languages(mut self, languages: impl Into<String>) -> Self {
        self.languages = languages.into();
        self
    }

    /// Sets the program's path.
    #[must_use]
    pub fn program(mut self, path: impl Into<PathBuf>) -> Self {
        self.program = path.into();
        self
    }
}

impl Default for Tesseract {
    fn default() -> Self {
        Self::new()
    }
}

impl Ocr for Tesseract {
    fn read(&self, png: &[u8]) -> Result<Vec<OcrWord>, OcrError> {
        let mut child = Command::new(&self.program)
            .args(["stdin", "stdout", "-l", &self.languages])
            // The page is read as plain lines. The program's own layout drops numbers that stand alone.
            .args(["--psm", "6", "-c", "tessedit_create_tsv=1"])
            // Its threads spin, which is slower than one thread on a busy machine.
            .env("OMP_THREAD_LIMIT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let input = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // If the program ends before it has read all, its status says why.
            scope.spawn(|| input.map(|mut input| input.write_all(png)));
            child.wait_with_output()
        })?;
        let message = String::from_utf8_lossy(&output.stderr);
        // With one language of several missing, the program would go on without it.
        if !output.status.success() || message.contains("Failed loading language") {
            return Err(format!("tesseract ({}): {}", output.status, message.trim()).into());
        }
        Ok(String::from_utf8(output.stdout)?
            .lines()
            .filter_map(word_of)
            .collect())
    }
}

/// The word in a row of the program's table. Other rows are of blocks and lines.
fn word_of(row: &str) -> Option<OcrWord> {
    let fields: Vec<_> = row.split('\t').collect();
    let ["5", .., left, top, width, height, confidence, text] = fields[..] else {
        return None;
    };
    let number = |field: &str| field.parse::<f32>().ok();
    let (left, top) = (number(left)?, number(top)?);
    Some(OcrWord {
        text: text.to_owned(),
        bounds: [left, top, left + number(width)?, top + number(height)?],
        confidence: number(confidence)? / 100.0,
    })
}
