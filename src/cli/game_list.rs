//! Many games at once: codes, names, patterns such as `0.???`, and files of them.

use std::path::Path;

use super::text_file;
use crate::game::Game;
use crate::{Error, Result};

const MOST_GAMES: usize = 1 << 16;

/// The games that the words name. A word that is no game is taken for a file.
pub fn read(words: &[String]) -> Result<Vec<Game>> {
    let mut games = Vec::new();
    for word in words {
        let path = Path::new(word);
        if word.parse::<Game>().is_err() && (path.exists() || word.contains('/')) {
            let listed = add_table(&text_file::read(path)?, &mut games);
            listed.map_err(|cause| Error::Usage(format!("{word}: {cause}")))?;
        } else {
            word.split(',').try_for_each(|field| add_field(field, &mut games))?;
        }
    }
    if games.is_empty() {
        return Err(Error::Usage("the list has no games in it".into()));
    }
    Ok(games)
}

/// Every field is a game, unless a header names one column `game` or `code`. `#` starts a comment.
fn add_table(text: &str, games: &mut Vec<Game>) -> Result<(), String> {
    let fields = |line: &str| -> Vec<String> {
        let fields = line.split('#').next().unwrap_or_default().split([',', ';', '\t']);
        fields.map(|field| field.trim().trim_matches(['"', '\'']).trim().to_owned()).collect()
    };
    let lines: Vec<_> = text.lines().map(fields).collect();
    let is_heading = |field: &String| ["game", "games", "code", "codes"].contains(&field.to_lowercase().as_str());
    let header = lines.iter().enumerate().find_map(|(line, fields)| Some((line, fields.iter().position(is_heading)?)));
    for (line, fields) in lines.iter().enumerate() {
        let wanted = match header {
            // Above the header may stand a title, but games there are not to be dropped.
            Some((above, _)) if line < above && fields[0].parse::<Game>().is_err() => &[],
            Some((_, column)) if fields.get(column).is_some_and(is_heading) => &[],
            Some((heading, column)) if line > heading && lines[heading].len() > 1 => {
                fields.get(column..=column).unwrap_or(fields)
            }
            _ => &fields[..],
        };
        if wanted == [""] && fields.iter().any(|field| !field.is_empty()) {
            return Err(format!("line {}: its game is missing. Fill it in, or put # before the line", line + 1));
        }
        wanted
            .iter()
            .try_for_each(|field| add_field(field, games))
            .map_err(|cause| format!("line {}: {cause}", line + 1))?;
    }
    Ok(())
}

/// A name may have spaces in it; otherwise they part games.
fn add_field(field: &str, games: &mut Vec<Game>) -> Result<()> {
    let words = if field.parse::<Game>().is_ok() { vec![field] } else { field.split_whitespace().collect() };
    words.into_iter().try_for_each(|word| add_pattern(word, games))
}

fn add_pattern(pattern: &str, games: &mut Vec<Game>) -> Result<()> {
    if games.len() == MOST_GAMES || pattern.matches('?').count() > 6 {
        return Err(Error::Usage(format!("too many games at `{pattern}`: a census takes {MOST_GAMES} at a time")));
    }
    match pattern.find('?') {
        None => games.push(pattern.parse()?),
        Some(at) => {
            let digits = if pattern[at + 1..].starts_with('.') { "04" } else { "01234567" };
            digits.chars().try_for_each(|digit| add_pattern(&pattern.replacen('?', &digit.to_string(), 1), games))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn table(text: &str) -> Result<String, String> {
        let mut games = Vec::new();
        add_table(text, &mut games)?;
        Ok(games.iter().map(Game::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_list_reads_the_same_however_it_is_laid_out() {
        for text in [
            "0.77\n0.07\n4.0\n",
            "0.77, .07; 4.00",
            "# solved\n\nkayles 0.07  # Dawson\n4.0\t\n,,\n",
            "Game\n\"0.77\"\nDawson's Kayles\n'4.0\n",
            "Solved games\nperiod;code\n12;0.77\n34;0.07\n\n2;4.0\n",
        ] {
            assert_eq!(table(text).unwrap(), "0.77 0.07 4.0", "{text}");
        }
    }

    #[test]
    fn a_fault_is_told_with_its_line() {
        assert!(table("0.77\n4\n").unwrap_err().starts_with("line 2: `4` is not a game: it is ambiguous"));
        assert!(table("0,77\n").unwrap_err().starts_with("line 1"));
        assert!(table("game,note\n,Kayles\n").unwrap_err().starts_with("line 2: its game is missing"));
        assert!(table("0.??????").unwrap_err().contains("too many games"));
    }

    #[test]
    fn a_question_mark_is_any_digit() {
        assert_eq!(table("?.7 0.1?").unwrap(), "0.7 4.7 0.1 0.11 0.12 0.13 0.14 0.15 0.16 0.17");
    }

    proptest! {
        #[test]
        fn whatever_reads_as_a_list_reads_back_from_its_games(text in "(game|[04]\\.[0-8?]{0,2}|[ ,;#\"\n\té])*") {
            if let Ok(games) = table(&text) {
                prop_assert_eq!(table(&games).unwrap(), games);
            }
        }
    }
}
