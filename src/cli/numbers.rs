//! Counts, ranges and durations as people write them.

use std::ops::Range;
use std::time::Duration;

/// Reads `67108864`, `2^26`, `2**26`, `1e9`, `2.5e9`, `1_000_000` or `1,000,000`.
pub fn count(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let value = if let Some((base, exponent)) = text.split_once('^').or_else(|| text.split_once("**")) {
        whole(base).zip(whole(exponent)).map(|(base, exponent)| power(base, exponent))
    } else if let Some((mantissa, exponent)) = text.split_once(['e', 'E']) {
        scientific(mantissa, exponent.strip_prefix('+').unwrap_or(exponent))
    } else {
        whole(text)
    };
    let value = value.ok_or("it is not a whole number; write it as in 67108864, 2^26, 1e9 or 1_000_000")?;
    u64::try_from(value).map_err(|_| "it is too large: counts stop below 2^64".into())
}

/// A count of at least 1.
pub fn positive(text: &str) -> Result<u64, String> {
    Some(count(text)?).filter(|&count| count > 0).ok_or_else(|| "it must be at least 1".into())
}

/// Digits, grouped or not. Too many of them saturate.
fn whole(text: &str) -> Option<u128> {
    let text = text.trim();
    // A comma is a decimal point in much of the world, so it passes only where it sets off thousands.
    let thousands = text.split(',').skip(1).all(|group| group.len() == 3);
    if !thousands || !text.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    text.chars()
        .filter(|symbol| !matches!(symbol, '_' | ','))
        .try_fold(0u128, |value, digit| Some(value.saturating_mul(10).saturating_add(digit.to_digit(10)?.into())))
}

fn power(base: u128, exponent: u128) -> u128 {
    base.saturating_pow(exponent.min(128) as u32)
}

/// Exact, where a float would round.
fn scientific(mantissa: &str, exponent: &str) -> Option<u128> {
    let (units, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if !units.chars().chain(fraction.chars()).all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let zeros = whole(exponent)?.checked_sub(fraction.len() as u128)?;
    Some(whole(&format!("{units}{fraction}"))?.saturating_mul(power(10, zeros)))
}

/// A range `A..B` that excludes B. Either end may be left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: Option<u64>,
    pub end: Option<u64>,
}

impl Span {
    /// The range within `0..len`, where `unit` (a plural) names what is counted.
    pub fn within(self, len: u64, unit: &str) -> crate::Result<Range<u64>> {
        let range = self.start.unwrap_or(0)..self.end.unwrap_or(len);
        if range.start.max(range.end) > len {
            return Err(crate::Error::Usage(format!(
                "the range goes past the end: the dataset holds {unit} 0..{len}. Shorten it, or extend the run"
            )));
        }
        Ok(range)
    }
}

pub fn span(text: &str) -> Result<Span, String> {
    let (start, end) = text.split_once("..").ok_or("write a range as A..B, which excludes B")?;
    let bound = |text: &str| (!text.trim().is_empty()).then(|| count(text)).transpose();
    match (bound(start)?, bound(end)?) {
        (Some(start), Some(end)) if start > end => Err("it ends before it starts".into()),
        (start, end) => Ok(Span { start, end }),
    }
}

/// Reads `90s`, `2h`, `1h 30m`, a bare number of seconds, or Slurm's `MM:SS`, `HH:MM:SS` and `D-HH[:MM[:SS]]`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    let parsed = if text.contains([':', '-']) {
        slurm_seconds(text).map(Duration::from_secs)
    } else if let Ok(seconds) = text.parse() {
        Duration::try_from_secs_f64(seconds).ok()
    } else {
        // To humantime a capital M is a month, which nobody means here.
        humantime::parse_duration(&text.to_lowercase()).ok()
    };
    parsed.ok_or_else(|| "it is not a duration; write it as in 90s, 2h or 1-12:00:00".into())
}

fn slurm_seconds(text: &str) -> Option<u64> {
    let units: &[u64] = match (text.matches('-').count(), text.matches(':').count()) {
        (0, 1) => &[60, 1],
        (0, 2) => &[3600, 60, 1],
        (1, 0..=2) if !text.split('-').next()?.contains(':') => &[86400, 3600, 60, 1],
        _ => return None,
    };
    let mut fields = text.split(['-', ':']).zip(units);
    fields.try_fold(0u64, |sum, (field, &unit)| sum.checked_add(field.parse::<u64>().ok()?.checked_mul(unit)?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn counts_read_as_people_write_them() {
        for text in ["67108864", "2^26", "2**26", "67_108_864", "67,108,864", "6.7108864e7", " 2 ^ 26 ", "4^13"] {
            assert_eq!(count(text), Ok(1 << 26), "{text}");
        }
        assert_eq!(count("1E+9"), Ok(1_000_000_000));
        assert_eq!(count("9007199254740993e0"), Ok((1 << 53) + 1));
    }

    #[test]
    fn senseless_counts_are_errors() {
        for text in
            ["", "-1", "1.5", "1.000", "1,5", "2^", "^2", "2^-1", "1e-3", "1.25e1", "1,500e3", "ten", "_", "2^2^2"]
        {
            assert!(count(text).unwrap_err().contains("not a whole number"), "{text}");
        }
        for text in ["2^64", "1e20", "2^99999999999999999999", &"9".repeat(50)] {
            assert!(count(text).unwrap_err().contains("too large"), "{text}");
        }
    }

    #[test]
    fn ranges_exclude_their_end_and_may_be_open() {
        assert_eq!(span("2^3..1e1").unwrap().within(10, "heaps").unwrap(), 8..10);
        assert_eq!(span("3..").unwrap().within(10, "heaps").unwrap(), 3..10);
        assert!(span("11..").unwrap().within(10, "heaps").is_err());
        assert!(span("5..4").is_err());
    }

    #[test]
    fn durations_read_as_slurm_and_people_write_them() {
        let cases = [
            ("90s", 90),
            ("90", 90),
            ("2h", 7200),
            ("5M", 300),
            ("1:30", 90),
            ("1-12:00:00", 129_600),
            ("2-1", 176_400),
        ];
        for (text, seconds) in cases {
            assert_eq!(duration(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        for text in ["", "-5", "soon", "1:2:3:4", "1:2-3", "nan", "inf"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn whatever_reads_as_a_count_reads_the_same_written_out(text in "[0-9e^*_,.: +-]{0,24}") {
            let _ = (span(&text), duration(&text));
            if let Ok(value) = count(&text) {
                prop_assert_eq!(count(&value.to_string()), Ok(value));
            }
        }
    }
}
