//! The sign or code of a currency next to a numeral.

use crate::source::characters::{is_currency, run_at_end, run_at_start};

/// Common codes and abbreviations, in lower case, that do not tell how a sum is written.
const CODES: &str = "usd gbp chf jpy cny rmb inr cad aud nzd sgd hkd sek nok dkk pln czk huf rub mxn \
    zar aed krw thb myr php ils sar qar egp ngn kes r rs rm kr fr zł kč ft руб dollars";

/// The currencies whose sums have points between the thousands.
const WITH_DECIMAL_COMMA: &str = "€ eur euro euros r$ brl rp idr ₫ vnd ₺ tl clp ars";

/// The currencies that have a thousand minor units.
const WITH_THREE_DECIMALS: &str = "kwd bhd omr jod tnd lyd kd";

const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];

pub(super) fn is_code(word: &str) -> bool {
    let lists = [CODES, WITH_DECIMAL_COMMA, WITH_THREE_DECIMALS];
    !word.is_empty() && lists.iter().any(|list| is_in(list, word))
}

pub(super) fn has_decimal_comma(currency: &str) -> bool {
    is_in(WITH_DECIMAL_COMMA, currency.trim_end_matches('.'))
}

pub(super) fn has_three_decimals(currency: &str) -> bool {
    is_in(WITH_THREE_DECIMALS, currency)
}

fn is_in(list: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    list.split(' ').any(|code| code == word)
}

/// The currency that `text` ends with, perhaps before a space, and the text before it.
pub(super) fn strip_at_end<'t>(text: &'t str) -> Option<(&'t str, &'t str)> {
    let text = text.strip_suffix(SPACES).unwrap_or(text);
    // A country's letters belong to its dollar sign, as in `US$` and `R$`.
    let without_country = |rest: &'t str| {
        let letters = run_at_end(rest, char::is_alphabetic);
        let is_country =
            letters.len() <= 3 && letters.bytes().all(|byte| byte.is_ascii_uppercase());
        if is_country {
            &rest[..rest.len() - letters.len()]
        } else {
            rest
        }
    };
    let before = text
        .strip_suffix(is_currency)
        .map(without_country)
        .or_else(|| {
            let word_end = text.strip_suffix('.').unwrap_or(text);
            let word = run_at_end(word_end, char::is_alphabetic);
            is_code(word).then(|| &word_end[..word_end.len() - word.len()])
        })?;
    Some((&text[before.len()..], before))
}

/// The currency that `text` starts with, perhaps after a space, and the text after it.
pub(super) fn strip_at_start(text: &str) -> Option<(&str, &str)> {
    // A sum with no cents may be written `150,-`.
    let text = text
        .strip_prefix(",-")
        .or(text.strip_prefix(",–"))
        .unwrap_or(text);
    let text = text.strip_prefix(SPACES).unwrap_or(text);
    let is_sign = |c| is_currency(c) || matches!(c, '円' | '元' | '원');
    let after = text.strip_prefix(is_sign).or_else(|| {
        let word = run_at_start(text, char::is_alphabetic);
        is_code(word).then(|| &text[word.len()..])
    })?;
    Some((&text[..text.len() - after.len()], after))
}

/// Whether the numeral between `before` and `after` is a sum of money.
pub(super) fn is_money(before: &str, after: &str) -> bool {
    strip_at_end(before).is_some() || strip_at_start(after).is_some()
}
