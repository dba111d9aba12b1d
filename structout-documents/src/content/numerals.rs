//! The numerals of a list's items.

use crate::place::column_letters;

/// `format` is as Word names it. One that is not known gives digits.
pub(crate) fn numeral(number: u32, format: &str) -> String {
    match format {
        "none" => String::new(),
        "decimalZero" => format!("{number:02}"),
        "upperLetter" => column_letters(number as usize),
        "lowerLetter" => column_letters(number as usize).to_lowercase(),
        "upperRoman" if number < 4000 => roman(number),
        "lowerRoman" if number < 4000 => roman(number).to_lowercase(),
        _ => number.to_string(),
    }
}

fn roman(mut number: u32) -> String {
    const VALUES: [u32; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    const SIGNS: [&str; 13] = [
        "M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I",
    ];
    let mut text = String::new();
    for (value, sign) in VALUES.into_iter().zip(SIGNS) {
        text.push_str(&sign.repeat((number / value) as usize));
        number %= value;
    }
    text
}
