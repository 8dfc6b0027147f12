use hecs::{Entity, World};
use savestone_hecs::{Class, Hecs, InRegion, Placed, Saved};
use savestone_runtime::{Engine, Marks};

fn actors(world: &World) -> Vec<Entity> {
    let mut actors = Vec::new();
    Hecs::for_each_actor(world, |entity, _| actors.push(entity));
    actors.sort();
    actors
}

#[test]
fn a_key_or_a_class_makes_an_actor_as_saved_does() {
    let mut world = World::new();
    let expected = [
        world.spawn((Saved,)),
        world.spawn((Placed::new("chest"),)),
        world.spawn((Class::new("wolf"),)),
    ];
    world.spawn((InRegion::new("cave"),));
    assert_eq!(actors(&world), expected);

    let mut placed = Vec::new();
    Hecs::for_each_placed(&world, |entity, _| placed.push(entity));
    assert_eq!(placed, [expected[1]]);

    Hecs::mark(&mut world, expected[2], Marks::default());
    assert_eq!(actors(&world), expected);
}
