use savestone_hecs::Hecs;
use savestone_runtime::{Engine, PersistentId};

#[test]
fn a_stored_reference_keeps_its_number() {
    for (id, bits) in [(0, 1 << 32), (7, (1 << 32) + 7), (1 << 40, 0x101_0000_0000)] {
        let id = PersistentId::new(id);
        let stored = Hecs::stored_reference(id);
        assert_eq!(stored.to_bits().get(), bits);
        assert_eq!(Hecs::referenced_id(stored), id);
    }
}
