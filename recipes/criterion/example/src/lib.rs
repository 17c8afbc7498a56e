//! Slower than it need be.

/// Counts the different words.
pub fn distinct(words: &[String]) -> usize {
    let mut seen = Vec::new();
    for word in words {
        if !seen.contains(&word) {
            seen.push(word);
        }
    }
    seen.len()
}
