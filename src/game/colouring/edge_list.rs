//! Reads a graph from an edge list, as people and spreadsheets write them.
//!
//! A line is an edge, `a b`, or a precolouring, `a = blue`. Whatever could be read in two ways is refused.

use std::collections::{BTreeSet, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::Graph;
use super::search::MAX_COLOURS;
use crate::{Error, Result};

/// The names of the first colours. Any colour may also go by its number, from 1.
const COLOUR_NAMES: [&str; 4] = ["blue", "red", "green", "yellow"];

/// What the two columns of a header are called, less any digits and punctuation.
#[rustfmt::skip]
const HEADERS: [(&str, &str); 14] = [
    ("source", "target"), ("source", "destination"), ("src", "dst"), ("src", "dest"), ("from", "to"), ("start", "end"),
    ("tail", "head"), ("parent", "child"), ("node", "node"), ("nodea", "nodeb"), ("vertex", "vertex"),
    ("vertexa", "vertexb"), ("fromnodeid", "tonodeid"), ("u", "v"),
];

/// What a spreadsheet leaves in a broken cell. It would pass for a comment.
const CELL_ERRORS: [&str; 7] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];

/// A properly precoloured graph and the names of its vertices.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct EdgeList {
    pub graph: Graph,
    pub names: Vec<String>,
    /// The line that was taken for a header.
    pub header: Option<usize>,
}

enum Entry {
    Edge(String, String),
    Vertex(String, Option<usize>),
}

impl Entry {
    fn names(&self) -> Vec<&str> {
        match self {
            Self::Edge(u, v) => vec![u, v],
            Self::Vertex(name, _) => vec![name],
        }
    }
}

impl EdgeList {
    /// Reads the contents of a file, for a game with this many colours.
    pub(crate) fn parse(text: &str, colours: usize) -> Result<Self> {
        if !(1..=MAX_COLOURS).contains(&colours) {
            return Err(Error::Usage(format!("the number of colours must be from 1 to {MAX_COLOURS}, not {colours}")));
        }
        let mut entries = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            entries.extend(entry(line, colours).map_err(|cause| at(number, cause))?.map(|entry| (number, entry)));
        }
        let header = if starts_with_header(&entries)? { Some(entries.remove(0).0) } else { None };
        if entries.is_empty() {
            return Err(Error::Usage("the edge list has no edges: write one on each line, such as `a b`".into()));
        }
        Self::assemble(entries, header)
    }

    pub(crate) fn colour_name(colour: usize) -> String {
        COLOUR_NAMES.get(colour).map_or_else(|| (colour + 1).to_string(), |&name| name.to_owned())
    }

    /// Two vertices whose names differ only in case or a full stop, and so may be a slip.
    pub(crate) fn lookalikes(&self) -> Option<(&str, &str)> {
        let mut seen = HashMap::new();
        let mut names = self.names.iter().map(String::as_str);
        names.find_map(|name| Some((seen.insert(name.trim_end_matches('.').to_lowercase(), name)?, name)))
    }

    fn assemble(entries: Vec<(usize, Entry)>, header: Option<usize>) -> Result<Self> {
        let (mut names, mut numbers) = (Vec::new(), HashMap::new());
        let mut number = |name: &String| {
            *numbers.entry(name.clone()).or_insert_with(|| {
                names.push(name.clone());
                names.len() - 1
            })
        };
        let ends = entries.iter().filter(|(_, entry)| matches!(entry, Entry::Edge(..)));
        let ends = BTreeSet::from_iter(ends.flat_map(|(_, edge)| edge.names()));
        let (mut edges, mut painted) = (BTreeSet::new(), HashMap::new());
        for (line, entry) in &entries {
            match entry {
                Entry::Edge(u, v) if u == v => return Err(at(*line, format!("`{u}` is joined to itself"))),
                Entry::Edge(u, v) => {
                    let (u, v) = (number(u), number(v));
                    edges.insert((u.min(v), u.max(v)));
                }
                Entry::Vertex(name, Some(_)) if !ends.contains(name.as_str()) => {
                    return Err(at(
                        *line,
                        format!("`{name}` is given a colour, but no edge has a vertex of that name"),
                    ));
                }
                Entry::Vertex(name, paint) => {
                    if painted.insert(number(name), *paint).is_some_and(|earlier| earlier != *paint) {
                        return Err(at(*line, format!("`{name}` was given another colour earlier")));
                    }
                }
            }
        }

        let paint = Vec::from_iter((0..names.len()).map(|vertex| painted.get(&vertex).copied().flatten()));
        for &(u, v) in &edges {
            if let Some(colour) = paint[u].filter(|_| paint[u] == paint[v]) {
                let (u, v, colour) = (&names[u], &names[v], Self::colour_name(colour));
                return Err(Error::Usage(format!(
                    "the precolouring is improper: the neighbours `{u}` and `{v}` both have the colour {colour}"
                )));
            }
        }
        Ok(Self { graph: Graph { paint, edges: edges.into_iter().collect() }, names, header })
    }
}

fn at(line: usize, cause: String) -> Error {
    Error::Usage(format!("line {line} of the edge list: {cause}"))
}

/// `None` for a line with nothing on it.
fn entry(line: &str, colours: usize) -> Result<Option<Entry>, String> {
    if let Some(error) = CELL_ERRORS.iter().find(|&error| line.contains(error)) {
        return Err(format!("`{error}` is a spreadsheet's error, not a vertex"));
    }
    let line = ["#", "%", "//"].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line)).trim();
    if line.matches('"').count() % 2 == 1 {
        return Err(format!("`{line}` has a quotation mark that is not closed"));
    }
    // Excel's hint of the delimiter.
    if line.strip_prefix("sep=").is_some_and(|rest| ["", ",", ";", "|"].contains(&rest)) {
        return Ok(None);
    }
    if let Some((name, colour)) = line.split_once('=') {
        return match (&fields(name)[..], &fields(colour)[..]) {
            ([name], [colour]) => Ok(Some(Entry::Vertex(name.clone(), paint(colour, colours)?))),
            // A name with spaces. It must be the end of some edge, so it cannot be a list of names.
            (words @ [_, ..], [colour]) if paint(colour, colours)?.is_some() => {
                Ok(Some(Entry::Vertex(words.join(" "), paint(colour, colours)?)))
            }
            _ => Err(format!("`{line}` is not one vertex and one colour, such as `a = blue`")),
        };
    }
    match &fields(line)[..] {
        [] => Ok(None),
        [u, v] => Ok(Some(Entry::Edge(u.clone(), v.clone()))),
        // NetworkX writes an edge's empty attributes.
        [u, v, attributes] if attributes == "{}" => Ok(Some(Entry::Edge(u.clone(), v.clone()))),
        [name] => Err(format!("`{name}` is not an edge. Write `{name} = none` for a lone vertex, or # before a title")),
        more => Err(format!(
            "`{line}` has {} fields, but an edge is two vertices. Drop other columns, and put # before a title",
            more.len()
        )),
    }
}

/// The names on a line. Spaces separate them only if nothing else does.
fn fields(line: &str) -> Vec<String> {
    const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
    let line = line.trim_matches(|c: char| c.is_whitespace() || DELIMITERS.contains(&c));
    let parts: Vec<_> =
        if line.contains(DELIMITERS) { line.split(DELIMITERS).collect() } else { line.split_whitespace().collect() };
    let bare = parts.into_iter().map(|part| part.trim_matches(|c: char| c.is_whitespace() || "\"“”".contains(c)));
    // A single quotation mark may be a prime, as in v', so only a pair goes.
    let bare = bare.map(|name| name.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')).unwrap_or(name));
    bare.filter(|name| !name.is_empty()).map(spelling).collect()
}

/// 7, 07, 7.0 and 7E+00 are one vertex, and so are the ways to encode a letter.
fn spelling(name: &str) -> String {
    let name = String::from_iter(name.nfkc());
    let whole = name.parse::<f64>().ok().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
    whole.map_or(name, |number| (number as i64).to_string())
}

fn paint(word: &str, colours: usize) -> Result<Option<usize>, String> {
    let word = word.to_lowercase();
    if word == "none" {
        return Ok(None);
    }
    let named = COLOUR_NAMES.iter().position(|name| word == *name || word == name[..1]);
    let colour = named.or_else(|| word.parse::<usize>().ok()?.checked_sub(1)).filter(|&colour| colour < colours);
    colour.map(Some).ok_or_else(|| {
        let names = COLOUR_NAMES[..colours.min(COLOUR_NAMES.len())].join(", ");
        format!("`{word}` is not among the {colours} colours of this game: use {names} or a number from 1 to {colours}")
    })
}

/// A header looks like an edge, but one whose ends appear nowhere else and are not named as the vertices are.
fn starts_with_header(entries: &[(usize, Entry)]) -> Result<bool> {
    let Some(((line, Entry::Edge(u, v)), rest)) = entries.split_first() else { return Ok(false) };
    let others = BTreeSet::from_iter(rest.iter().flat_map(|(_, entry)| entry.names()));
    if others.contains(u.as_str()) || others.contains(v.as_str()) {
        return Ok(false);
    }
    let letters = |name: &str| name.chars().filter(|c| c.is_alphabetic()).collect::<String>().to_lowercase();
    let (u_letters, v_letters) = (letters(u), letters(v));
    let lengths = BTreeSet::from_iter(others.iter().map(|name| letters(name).len()));

    let among_numbers = lengths == BTreeSet::from([0]) && !u_letters.is_empty() && !v_letters.is_empty();
    let well_known = HEADERS.contains(&(&u_letters, &v_letters)) || HEADERS.contains(&(&v_letters, &u_letters));
    let blends_in = [&u_letters, &v_letters].iter().all(|name| name.len() <= 1 && lengths.contains(&name.len()));
    match (among_numbers || well_known, blends_in || rest.is_empty()) {
        (true, false) => Ok(true),
        (false, true) => Ok(false),
        _ => Err(at(
            *line,
            format!(
                "`{u} {v}` could be a header or an edge. Put # before a header, or the line `source target` above an edge"
            ),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(text: &str) -> Graph {
        EdgeList::parse(text, 2).unwrap().graph
    }

    #[test]
    fn every_spelling_reads_the_same() {
        let expected = Graph { paint: vec![Some(0), None, Some(1)], edges: vec![(0, 1), (1, 2)] };
        for text in [
            "1 2\n2 3\n1 = blue\n3 = red",
            "1,2\r\n2,3\r\n1=B,\r\n3=R,\r\n,\r\n",
            "source\ttarget\n1\t2\n2\t3\n1 = 1\n3 = 2\n",
            "# a path\n\n  1   2 # first\n2 3 {}\n% ends\n1 = Blue\n3 = RED // last",
            "sep=;\n\"left end\";\"right end\"\n\"1\";\"2\"\n02;3.0\n2E+00;1\n\"1 = blue\"\n3 = red",
            "Node 1, Node 2\nNew York, Zu\u{308}rich\nZürich, Oslo\nOslo = r\nNew York = b",
        ] {
            assert_eq!(graph(text), expected, "{text}");
        }
    }

    #[test]
    fn a_first_edge_is_not_mistaken_for_a_header() {
        for text in ["a b\nc d", "1 2\n3 4", "u v\nv w", "source target\nleft right\nup down", "from to\nto 1"] {
            assert_eq!(graph(text).edges.len(), 2, "{text}");
        }
        assert_eq!(graph("v v'\n'v' w").paint.len(), 3);
        assert_eq!(graph("a b\nc = none").paint, [None; 3]);
    }

    #[test]
    fn names_that_look_alike_are_noticed() {
        assert_eq!(EdgeList::parse("hub a\nHub. a", 2).unwrap().lookalikes(), Some(("hub", "Hub.")));
        assert_eq!(EdgeList::parse("v a\nv' 'a'", 2).unwrap().lookalikes(), None);
    }

    #[test]
    fn bad_lists_are_refused_with_their_cause() {
        for (text, cause) in [
            ("# nothing\n", "no edges"),
            ("1 2\n2 2", "line 2 of the edge list: `2` is joined to itself"),
            ("1 2 0.5", "has 3 fields"),
            ("3\n1 2", "`3` is not an edge"),
            ("a b\na = blue\nb = 1", "improper: the neighbours `a` and `b` both have the colour blue"),
            ("a b\na = blue\na = red", "line 3 of the edge list: `a` was given another colour"),
            ("a b\na = green", "not among the 2 colours"),
            ("a b\na = 0", "not among the 2 colours"),
            ("a b\nb c\na b = red", "`a b` is given a colour, but no edge"),
            ("a b\na = red blue", "not one vertex and one colour"),
            ("1,2\n#N/A,3", "spreadsheet's error"),
            ("a,\"b\nc\",d", "not closed"),
            ("u v\na b\nb c", "could be a header or an edge"),
            ("one other\nRome Oslo", "could be a header or an edge"),
        ] {
            let message = EdgeList::parse(text, 2).unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
