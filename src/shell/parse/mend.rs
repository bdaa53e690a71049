use tree_sitter::Tree;
pub fn mend(bytes: Vec<u8>, mut parse: impl FnMut(&[u8]) -> Option<Tree>) -> Option<Tree> {
    parse(&bytes)
}
