use hecs::World;
use savestone_hecs::{Children, Hierarchy, Parent};
use savestone_runtime::Relation;

#[test]
fn a_child_has_one_parent_and_never_itself() {
    let mut world = World::new();
    let [child, first, second] = [(); 3].map(|()| world.spawn(()));
    for parent in [first, second, child] {
        Hierarchy::attach(&mut world, child, parent);
    }
    assert_eq!(world.get::<&Parent>(child).unwrap().entity(), second);
    assert_eq!(world.get::<&Children>(first).unwrap().entities(), []);
    assert_eq!(world.get::<&Children>(second).unwrap().entities(), [child]);
}

#[test]
fn a_child_despawned_behind_its_back_is_not_a_link() {
    let mut world = World::new();
    let [parent, gone, kept] = [(); 3].map(|()| world.spawn(()));
    Hierarchy::attach(&mut world, gone, parent);
    Hierarchy::attach(&mut world, kept, parent);
    world.despawn(gone).unwrap();
    world.spawn(());

    let mut links = Vec::new();
    Hierarchy.for_each(&world, &mut |child, parent| links.push((child, parent)));
    assert_eq!(links, [(kept, parent)]);
}

#[test]
fn despawning_ends_on_a_deep_chain_that_is_a_cycle() {
    let mut world = World::new();
    let chain: Vec<_> = (0..20_000).map(|_| world.spawn(())).collect();
    for (&child, &parent) in chain.iter().zip(chain.iter().cycle().skip(1)) {
        Hierarchy::attach(&mut world, child, parent);
    }
    Hierarchy::despawn(&mut world, chain[0]);
    assert!(world.is_empty());
}
