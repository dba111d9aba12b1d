//! The names of the months.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use unicode_normalization::UnicodeNormalization;

/// The names in English first, and then in German, French, Spanish, Italian, Portuguese, Dutch, Swedish,
/// Polish, Turkish, Russian, Arabic, Hindi and Thai, where they differ.
const NAMES: [&str; 12] = [
    "january januar jänner janvier enero gennaio janeiro januari stycznia ocak января январь يناير जनवरी มกราคม",
    "february februar février febrero febbraio fevereiro februari lutego şubat февраля февраль فبراير फरवरी กุมภาพันธ์",
    "march märz maerz mrz mars marzo março maart mrt marca mart марта مارس मार्च มีนาคม",
    "april avril abril aprile kwietnia nisan апреля апрель أبريل अप्रैल เมษายน",
    "may mai mayo maggio maio mei maja mayıs мая май مايو मई พฤษภาคม",
    "june juni juin junio giugno junho czerwca haziran июня июнь يونيو जून มิถุนายน",
    "july juli juillet julio luglio julho lipca temmuz июля июль يوليو जुलाई กรกฎาคม",
    "august août agosto augustus augusti sierpnia ağustos августа أغسطس अगस्त สิงหาคม",
    "september septembre septiembre settembre setembro września eylül сентября сентябрь سبتمبر सितंबर กันยายน",
    "october oktober octobre octubre ottobre outubro października ekim октября октябрь أكتوبر अक्टूबर ตุลาคม",
    "november novembre noviembre novembro listopada kasım ноября ноябрь نوفمبر नवंबर พฤศจิกายน",
    "december dezember décembre diciembre dicembre dezembro grudnia aralık декабря декабрь ديسمبر दिसंबर ธันวาคม",
];

/// The month of each folded name.
static MONTHS: LazyLock<BTreeMap<String, u32>> = LazyLock::new(|| {
    let of_month = |(names, month): (&str, u32)| {
        Vec::from_iter(names.split(' ').map(|name| (folded(name), month)))
    };
    NAMES.into_iter().zip(1..).flat_map(of_month).collect()
});

/// A word in lower case and without accents.
pub(super) fn folded(word: &str) -> String {
    let letters = word.nfkd().filter(|c| c.is_alphabetic());
    letters.flat_map(char::to_lowercase).collect()
}

/// The one month that a folded word names, or whose name starts with its three or more letters.
pub(super) fn starting_with(word: &str) -> Option<u32> {
    if word.chars().nth(2).is_none() {
        return MONTHS.get(word).copied();
    }
    let from_word = MONTHS.range(word.to_owned()..);
    let mut months = from_word
        .take_while(|(name, _)| name.starts_with(word))
        .map(|(_, month)| *month);
    let month = months.next()?;
    months.all(|other| other == month).then_some(month)
}

/// Whether a word is surely a month, with no year beside it to confirm that: a whole name with a capital,
/// or the first three letters of an English one.
pub(in crate::source) fn is_month_name(word: &str) -> bool {
    let is_abbreviation = |names: &&str| {
        names
            .get(..3)
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    word.starts_with(char::is_uppercase)
        && (NAMES.iter().any(is_abbreviation) || MONTHS.contains_key(&folded(word)))
}
