"""Times the reading of PDFs to words with boxes, beside pdftotext, pdfplumber and docling's parser.

    pip install pdfplumber docling-parse
    cargo build --release --bin documents
    python documents.py target/release/documents FILE.pdf...

The programs are timed with their start. The Python libraries are timed without theirs.
"""

import subprocess
import sys
import time
from collections.abc import Callable

import pdfplumber
from docling_parse.pdf_parser import DoclingPdfParser

RUNS = 3


def best_seconds(read: Callable[[str], object], paths: list[str]) -> float:
    def seconds(path: str) -> float:
        start = time.perf_counter()
        read(path)
        return time.perf_counter() - start

    return sum(min(seconds(path) for _ in range(RUNS)) for path in paths)


def run(*command: str) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def with_pdfplumber(path: str) -> None:
    with pdfplumber.open(path) as pdf:
        for page in pdf.pages:
            page.extract_words()
            page.close()


def with_docling(path: str) -> None:
    for _ in DoclingPdfParser(loglevel="fatal").load(path_or_stream=path).iterate_pages():
        pass


def main() -> None:
    program, *paths = sys.argv[1:]
    readers: dict[str, Callable[[str], object]] = {
        "structout": lambda path: run(program, path),
        "pdftotext -bbox": lambda path: run("pdftotext", "-bbox", path, "-"),
        "pdfplumber": with_pdfplumber,
        "docling-parse": with_docling,
    }
    for name, read in readers.items():
        print(f"{name:<16} {best_seconds(read, paths) * 1000:8.0f} ms")


if __name__ == "__main__":
    main()
