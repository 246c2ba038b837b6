//! Snapshots that are well-formed JSON with odd values in it. `SEEDS=100000` tries more of them.

use clap::ValueEnum;
use counters_cli::{Format, Limit, Recording};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::FULL;

/// Replaces one value, anywhere in `json`, by an extreme one of its type.
fn damage(json: &mut Value, rng: &mut Rng) {
    let extremes = match json {
        Value::Array(items) if !items.is_empty() => {
            let at = rng.usize(..items.len());
            return match rng.u8(..12) {
                0 => items.push(items[at].clone()),
                1 => drop(items.remove(at)),
                _ => damage(&mut items[at], rng),
            };
        }
        Value::Object(fields) if !fields.is_empty() => {
            return damage(rng.choice(fields.values_mut()).unwrap(), rng);
        }
        Value::Number(_) => json!([0, 1, 3, u32::MAX, i64::MIN, i64::MAX, u64::MAX]),
        Value::String(_) => json!(["", ".", "ns", "exit", "gc.pause", "名".repeat(200)]),
        Value::Bool(truth) => json!([!*truth]),
        _ => return,
    };
    *json = rng.choice(extremes.as_array().unwrap()).unwrap().clone();
}

#[test]
fn whatever_is_read_renders_in_every_format() {
    let seeds = std::env::var("SEEDS").map_or(200, |seeds| seeds.parse().unwrap());
    let original: Value = serde_json::from_str(FULL).unwrap();
    let mut read = 0;
    for seed in 0..seeds {
        let (mut json, mut rng) = (original.clone(), Rng::with_seed(seed));
        for _ in 0..rng.u8(1..6) {
            damage(&mut json, &mut rng);
        }
        let Ok(one) = Recording::from_json(&json.to_string()) else {
            continue;
        };
        read += 1;
        let sum = Recording::of_runs(vec![one.total().clone(); 2]).unwrap();
        for format in Format::value_variants() {
            for recording in [&one, &sum] {
                let rendered = format.render(recording, Limit::default());
                assert!(rendered.is_ok(), "seed {seed}, {format:?}: {rendered:?}");
            }
        }
    }
    assert!(read > seeds / 10, "only {read} were read");
}
