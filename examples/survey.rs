//! Prints a game's first values and its verdict: `cargo run --release --example survey -- 0.16`.

use nimsieve::{Game, Result};

fn main() -> Result<()> {
    let game: Game = std::env::args().nth(1).as_deref().unwrap_or("kayles").parse()?;
    println!("{game}: {}", game.rules());
    println!("G(0..24) = {:?}", nimsieve::compute(&game, 24)?);
    println!("{}", nimsieve::find_period(&game, 1 << 20)?);
    Ok(())
}
