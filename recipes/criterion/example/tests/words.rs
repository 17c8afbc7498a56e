#[test]
fn repeats_count_once() {
    assert_eq!(words::distinct(&["a", "b", "a"].map(String::from)), 2);
}
