//! Types of the standard library that serde reads as a struct or an enum.
//!
//! Each type borrows the derive of a stand-in with serde's names. The stand-ins have no doc comments,
//! since those would be sent to the model.

use crate::update::Kept;
use crate::{Input, Invalid, Shape, Structured};
use std::ffi::{CStr, CString};
use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo};
use std::time::{Duration, SystemTime};

mod form {
    use crate::Structured;
    use std::num::NonZero;

    #[derive(Structured)]
    #[structured(crate = crate)]
    #[serde(deny_unknown_fields)]
    pub struct Duration {
        pub secs: u64,
        #[structured(range = ..1_000_000_000)]
        pub nanos: u32,
    }

    #[derive(Structured)]
    #[structured(crate = crate)]
    #[serde(deny_unknown_fields)]
    pub struct SystemTime {
        #[structured(range = ..=i64::MAX)]
        pub secs_since_epoch: u64,
        #[structured(range = ..1_000_000_000)]
        pub nanos_since_epoch: u32,
    }

    #[derive(Structured)]
    #[structured(crate = crate)]
    #[serde(rename = "Result")]
    pub enum Either<T, E> {
        Ok(T),
        Err(E),
    }

    #[derive(Structured)]
    #[structured(crate = crate)]
    #[serde(deny_unknown_fields)]
    pub struct Range<T> {
        #[structured(description = "Included")]
        pub start: T,
        #[structured(description = "Not included")]
        pub end: T,
    }

    #[derive(Structured)]
    #[structured(crate = crate)]
    #[serde(deny_unknown_fields)]
    pub struct RangeInclusive<T> {
        pub start: T,
        #[structured(description = "Included")]
        pub end: T,
    }

    #[derive(Structured)]
    #[structured(crate = crate)]
    #[serde(deny_unknown_fields)]
    pub struct RangeFrom<T> {
        pub start: T,
    }

    #[derive(Structured)]
    #[structured(crate = crate)]
    #[serde(deny_unknown_fields)]
    pub struct RangeTo<T> {
        #[structured(description = "Not included")]
        pub end: T,
    }

    #[derive(Structured)]
    #[structured(crate = crate)]
    pub enum Bound<T> {
        Unbounded,
        Included(T),
        Excluded(T),
    }

    #[derive(Structured)]
    #[structured(crate = crate)]
    #[serde(untagged)]
    pub enum CString {
        Text(String),
        Bytes(Vec<NonZero<u8>>),
    }

    #[cfg(any(unix, windows))]
    #[derive(Structured)]
    #[structured(crate = crate)]
    pub enum OsString {
        #[cfg(unix)]
        Unix(Vec<u8>),
        #[cfg(windows)]
        Windows(Vec<u16>),
    }
}

read_as! {
    for Duration: form::Duration => |form| Duration::new(form.secs, form.nanos);
    <T, E> for Result<T, E>: form::Either<T, E> => result, keep_result;
    <T> for Range<T>: form::Range<T> => |form| form.start..form.end;
    <T> for RangeInclusive<T>: form::RangeInclusive<T> => |form| form.start..=form.end;
    <T> for RangeFrom<T>: form::RangeFrom<T> => |form| form.start..;
    <T> for RangeTo<T>: form::RangeTo<T> => |form| ..form.end;
    <T> for Bound<T>: form::Bound<T> => bound;
    #[cfg(any(unix, windows))]
    for std::ffi::OsString: form::OsString => os_string;
    #[cfg(any(unix, windows))]
    for Box<std::ffi::OsStr>: form::OsString => |form| os_string(form).into();
}

try_read_as! {
    for SystemTime: form::SystemTime => system_time;
    for CString: form::CString => c_string;
    for Box<CStr>: form::CString => |form| c_string(form).map(Box::from);
}

fn system_time(form: form::SystemTime) -> Result<SystemTime, &'static str> {
    let since_epoch = Duration::new(form.secs_since_epoch, form.nanos_since_epoch);
    let time = SystemTime::UNIX_EPOCH.checked_add(since_epoch);
    time.ok_or("the time is too far in the future")
}

fn result<T, E>(form: form::Either<T, E>) -> Result<T, E> {
    match form {
        form::Either::Ok(value) => Ok(value),
        form::Either::Err(error) => Err(error),
    }
}

fn keep_result<T: Structured, E: Structured>(
    new: &mut Result<T, E>,
    old: &Result<T, E>,
    at: Kept<'_>,
) {
    match (new, old) {
        (Ok(new), Ok(old)) => new.__keep(old, at.part("Ok")),
        (Err(new), Err(old)) => new.__keep(old, at.part("Err")),
        _ => {}
    }
}

fn bound<T>(form: form::Bound<T>) -> Bound<T> {
    match form {
        form::Bound::Unbounded => Bound::Unbounded,
        form::Bound::Included(value) => Bound::Included(value),
        form::Bound::Excluded(value) => Bound::Excluded(value),
    }
}

fn c_string(form: form::CString) -> Result<CString, std::ffi::NulError> {
    match form {
        form::CString::Text(text) => CString::new(text),
        form::CString::Bytes(bytes) => Ok(bytes.into()),
    }
}

#[cfg(unix)]
fn os_string(form::OsString::Unix(bytes): form::OsString) -> std::ffi::OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(windows)]
fn os_string(form::OsString::Windows(units): form::OsString) -> std::ffi::OsString {
    std::os::windows::ffi::OsStringExt::from_wide(&units)
}
