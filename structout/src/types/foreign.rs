//! Dates, identifiers and decimals of other crates, each behind the feature of that name.

/// A date and time with no offset, or a time of day. JSON Schema has no format for either.
#[cfg(any(feature = "chrono", feature = "jiff"))]
macro_rules! civil {
    ($ty:ty, $date:literal) => {
        from_pattern!(
            $ty,
            concat!("^", $date, r"[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?$")
        );
    };
}

#[cfg(feature = "chrono")]
mod with_chrono {
    use crate::shape::Format;
    use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};

    from_text!(NaiveDate, str::parse, format: Some(Format::Date.rule()));
    from_text!(DateTime<Utc>, str::parse, format: Some(Format::DateTime.rule()));
    from_text!(DateTime<FixedOffset>, str::parse, format: Some(Format::DateTime.rule()));
    civil!(NaiveDateTime, "[0-9]{4}-[0-9]{2}-[0-9]{2}T");
    civil!(NaiveTime, "");
}

#[cfg(feature = "jiff")]
mod with_jiff {
    use crate::shape::Format;
    use jiff::{Timestamp, civil};

    from_text!(civil::Date, str::parse, format: Some(Format::Date.rule()));
    from_text!(Timestamp, str::parse, format: Some(Format::DateTime.rule()));
    civil!(civil::DateTime, "[0-9]{4}-[0-9]{2}-[0-9]{2}T");
    civil!(civil::Time, "");
}

#[cfg(feature = "time")]
mod with_time {
    use crate::shape::Format;
    use time::format_description::well_known::{Iso8601, Rfc3339};
    use time::{Date, OffsetDateTime, UtcDateTime};

    from_text!(Date, |text| Date::parse(text, &Iso8601::DATE), format: Some(Format::Date.rule()));
    from_text!(OffsetDateTime, |text| OffsetDateTime::parse(text, &Rfc3339), format: Some(Format::DateTime.rule()));
    from_text!(UtcDateTime, |text| UtcDateTime::parse(text, &Rfc3339), format: Some(Format::DateTime.rule()));
}

#[cfg(feature = "uuid")]
from_text!(uuid::Uuid, str::parse, format: Some(crate::shape::Format::Uuid.rule()));

#[cfg(feature = "url")]
from_text!(url::Url, str::parse, format: Some(crate::shape::Format::Uri.rule()));

#[cfg(feature = "rust_decimal")]
impl crate::Structured for rust_decimal::Decimal {
    const SHAPE: &'static crate::Shape = &crate::Shape {
        kind: crate::shape::Kind::Decimal,
    };
    whole_or_nothing!();

    fn decode(input: crate::Input<'_>) -> Result<Self, crate::Invalid> {
        let text = input.decimal()?;
        // The digits as written keep their trailing zeros. An exponent is spelled out first.
        let as_written = Self::from_str_exact(&text).ok();
        let spelled_out = || {
            let number = crate::shape::Number::parse(&text)?;
            Self::from_str_exact(&number.to_string()).ok()
        };
        as_written.or_else(spelled_out).ok_or_else(|| {
            input.wrong(
                crate::report::ViolationKind::OutOfRange,
                "a decimal of at most 28 digits",
            )
        })
    }
}
