//! The inputs, made from a fixed seed, and what the real crates do with them.

use std::hash::{Hash, Hasher};
use std::iter;

use fastrand::Rng;
use regex_lite::{Regex, RegexBuilder};
use roxmltree::Document;
use rustc_hash::FxHasher;

/// How deep the groups of a generated pattern nest.
const NESTING: u32 = 40;

const LOG_LINE: &str = r"(\w+)@([a-z]+\.(?:com|org)) took (\d+) ms";

/// Runs one step of a pass: a request, which makes fewer than 10,000 calls.
pub type Frame<'a> = &'a dyn Fn(&mut dyn FnMut());

pub struct Workload {
    inputs: Vec<String>,
    run: fn(&[String], Frame, &mut FxHasher),
}

impl Workload {
    pub fn named(name: &str) -> Option<Self> {
        let of = |count, input: fn(&mut Rng) -> String, run| {
            let mut random = Rng::with_seed(1);
            let inputs = (0..count).map(|_| input(&mut random)).collect();
            Some(Self { inputs, run })
        };
        match name {
            "xml" => of(100, document, parse_documents),
            "patterns" => of(50, pattern, compile_patterns),
            "search" => of(100, log_line, search_lines),
            _ => None,
        }
    }

    /// Goes through all the inputs, and gives a hash of the results.
    pub fn pass(&self, frame: Frame) -> u64 {
        let mut digest = FxHasher::default();
        (self.run)(&self.inputs, frame, &mut digest);
        digest.finish()
    }
}

fn parse_documents(texts: &[String], frame: Frame, digest: &mut FxHasher) {
    for text in texts {
        frame(&mut || {
            let document = Document::parse(text).expect("the document is well formed");
            for node in document.descendants() {
                (node.tag_name().name(), node.text(), node.attribute("id")).hash(digest);
            }
        });
    }
}

fn compile_patterns(patterns: &[String], frame: Frame, digest: &mut FxHasher) {
    for pattern in patterns {
        frame(&mut || {
            let regex = RegexBuilder::new(pattern).nest_limit(4 * NESTING).build();
            let regex = regex.expect("the pattern is valid");
            (regex.captures_len(), regex.static_captures_len()).hash(digest);
        });
    }
}

fn search_lines(lines: &[String], frame: Frame, digest: &mut FxHasher) {
    let mut regex = None;
    for line in lines {
        frame(&mut || {
            let regex = regex.get_or_insert_with(|| Regex::new(LOG_LINE).expect("it is valid"));
            let captures = regex.captures(line).expect("each line matches");
            captures.extract::<3>().hash(digest);
        });
    }
    // Dropping it makes calls too.
    frame(&mut || drop(regex.take()));
}

fn word(random: &mut Rng) -> String {
    let length = random.usize(2..9);
    iter::repeat_with(|| random.lowercase())
        .take(length)
        .collect()
}

fn document(random: &mut Rng) -> String {
    let body = element(random, 2);
    format!("<?xml version='1.0'?>\n<root xmlns:x='urn:example'>{body}</root>")
}

fn element(random: &mut Rng, depth: u32) -> String {
    let [name, key, value, text] = [(); 4].map(|()| word(random));
    let content = match (depth, random.u8(..6)) {
        (0, 0) => format!("{text} &amp; {value}"),
        (0, 1) => format!("<!-- {text} --><![CDATA[{value}]]>"),
        (0, _) => format!("{text} {value} {key}"),
        _ => (0..random.u8(2..5))
            .map(|_| format!("\n  {}", element(random, depth - 1)))
            .collect(),
    };
    let id = random.u16(..);
    format!("<{name} id=\"{id}\" x:{key}='{value}'>{content}</{name}>")
}

fn pattern(random: &mut Rng) -> String {
    (0..NESTING).fold(word(random), |inner, _| match random.u8(..4) {
        0 => format!("({inner}|{})", random.lowercase()),
        1 => format!("(?:[a-{}]{inner})+", random.lowercase()),
        2 => format!(r"({inner}\d?)"),
        _ => format!("(?:{}{inner})*", random.lowercase()),
    })
}

fn log_line(random: &mut Rng) -> String {
    let [verb, user, host] = [(); 3].map(|()| word(random));
    format!("{verb} by {user}@{host}.org took {} ms", random.u16(..))
}
