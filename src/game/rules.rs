//! The rules of a heap game: Grundy's game, or a finite octal code.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

const MOST_DIGITS: usize = 32;
const NAMES: [(&str, &str); 5] = [
    ("kayles", "0.77"),
    ("dawsons-kayles", "0.07"),
    ("dawsons-chess", "0.137"),
    ("officers", "0.6"),
    ("treblecross", "0.007"),
];

/// A game on heaps of tokens, in which whoever cannot move loses.
///
/// ```
/// let kayles: nimsieve::Game = "kayles".parse()?;
/// assert_eq!(kayles.to_string(), "0.77");
/// # Ok::<(), nimsieve::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Game {
    /// Digit k rules the taking of k tokens: bit i allows it to leave i heaps. The last digit after the point is not 0.
    digits: Vec<u8>,
    equal_splits: bool,
}

impl Game {
    /// Grundy's game: split a heap into two unequal heaps.
    pub fn grundy() -> Self {
        Self { digits: vec![4], equal_splits: false }
    }

    /// The most tokens that a move takes.
    pub(crate) fn longest_take(&self) -> u64 {
        self.digits.len() as u64 - 1
    }

    pub(crate) fn allows_equal_splits(&self) -> bool {
        self.equal_splits
    }

    /// The numbers of tokens that a move may take if it leaves this many heaps: 0, 1 or 2.
    pub(crate) fn takes(&self, heaps_left: u8) -> impl Iterator<Item = u64> + Clone {
        (0..).zip(&self.digits).filter(move |&(_, digit)| digit >> heaps_left & 1 == 1).map(|(take, _)| take)
    }

    /// The sizes of the smaller heap when `rest` tokens are split.
    pub(crate) fn smaller_parts(&self, rest: u64) -> Range<u64> {
        1..if self.equal_splits { rest / 2 + 1 } else { rest.div_ceil(2).max(1) }
    }

    /// The rules in words.
    pub fn rules(&self) -> String {
        if !self.equal_splits {
            return "split a heap into two unequal heaps".into();
        }
        let moves: Vec<_> = (self.digits.iter().enumerate().filter(|&(_, &digit)| digit != 0))
            .map(|(take, &digit)| {
                let leaving = ["nothing", "one heap", "nothing or one heap", "two heaps", "nothing or two heaps"];
                let leaving =
                    leaving.into_iter().chain(["one or two heaps", "up to two heaps"]).nth(digit as usize - 1);
                match take {
                    0 => "split a heap in two".into(),
                    _ => format!("take {take} from a heap, leaving {}", leaving.unwrap_or_default()),
                }
            })
            .collect();
        if moves.is_empty() { "there are no moves".into() } else { moves.join("; or ") }
    }
}

impl FromStr for Game {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::Usage(format!("`{text}` is not a game: {cause}")));
        let name = text.trim().to_lowercase().replace(['\'', '’'], "").replace([' ', '_'], "-").replace('·', ".");
        if ["grundy", "grundys", "grundys-game"].contains(&name.as_str()) {
            return Ok(Self::grundy());
        }
        let code = NAMES.iter().find(|(known, _)| *known == name).map_or(name.as_str(), |(_, code)| code);
        let is_number = |text: &str| text.bytes().all(|digit| digit.is_ascii_digit());
        let Some((before, after)) =
            code.split_once('.').filter(|(before, after)| is_number(before) && is_number(after))
        else {
            return refuse(&match code {
                "4" => "it is ambiguous; write 0.4 or 4.0".into(),
                _ if is_number(code) && !code.is_empty() => format!("a code needs its point, as in 0.{code}"),
                _ => format!("give an octal code such as 0.77, or grundy, {}", NAMES.map(|(name, _)| name).join(", ")),
            });
        };
        if !["", "0", "4"].contains(&before) {
            return refuse("the digit before the point must be 0 or 4");
        } else if after.is_empty() {
            return refuse("a digit must follow the point, as in 4.0");
        } else if after.contains(['8', '9']) {
            return refuse("octal digits run from 0 to 7");
        }
        let after = after.trim_end_matches('0');
        if after.len() > MOST_DIGITS {
            return refuse(&format!("a code may have at most {MOST_DIGITS} digits after the point"));
        }
        let first = if before == "4" { 4 } else { 0 };
        Ok(Self {
            digits: [first].into_iter().chain(after.bytes().map(|digit| digit - b'0')).collect(),
            equal_splits: true,
        })
    }
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let after: String = self.digits[1..].iter().map(u8::to_string).collect();
        if self.equal_splits { f.pad(&format!("{}.{after:0<1}", self.digits[0])) } else { f.pad("grundy") }
    }
}

impl From<Game> for String {
    fn from(game: Game) -> Self {
        game.to_string()
    }
}

impl TryFrom<String> for Game {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_largest_heap_has_its_splits() {
        let [equal, unequal] = ["4.07", "grundy"].map(|game| game.parse::<Game>().unwrap());
        assert_eq!([equal.smaller_parts(u64::MAX), unequal.smaller_parts(u64::MAX)], [1..1 << 63, 1..1 << 63]);
        assert_eq!([equal.smaller_parts(8), unequal.smaller_parts(8), unequal.smaller_parts(0)], [1..5, 1..4, 1..1]);
    }

    #[test]
    fn a_game_has_one_spelling_however_it_was_written() {
        let cases =
            [(".77", "0.77"), ("Dawson's Kayles", "0.07"), ("0.750", "0.75"), ("4.00", "4.0"), ("Grundy", "grundy")];
        for (text, spelling) in cases {
            assert_eq!(text.parse::<Game>().unwrap().to_string(), spelling);
        }
    }

    #[test]
    fn a_bad_code_is_told_why() {
        let long = format!("0.{}", "7".repeat(33));
        let cases = [
            ("0.8", "0 to 7"),
            ("4", "ambiguous"),
            ("77", "0.77"),
            ("1.7", "0 or 4"),
            ("4.", "follow"),
            ("0,77", "octal code"),
            ("", "octal code"),
            (&long, "at most"),
        ];
        for (text, cause) in cases {
            assert!(text.parse::<Game>().unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn rules_read_as_words() {
        let rules = "4.306".parse::<Game>().unwrap().rules();
        assert_eq!(
            rules,
            "split a heap in two; or take 1 from a heap, leaving nothing or one heap; or take 3 from a heap, leaving \
             one or two heaps"
        );
    }

    proptest! {
        #[test]
        fn whatever_reads_as_a_game_reads_back_from_its_spelling(text in "[04]?[.·,]?[0-9]{0,6}|\\PC{0,8}") {
            if let Ok(game) = text.parse::<Game>() {
                prop_assert_eq!(game.to_string().parse::<Game>().unwrap(), game);
            }
        }
    }
}
