//! Bounces and free flight at the default accuracy, against closed forms.

use osculate::calibrate::measure_impact;
use osculate::contact::*;
use osculate::{Body, Scene, Shape};

use crate::common::*;

/// Restitution, d v and de/d(d v) of Hunt and Crossley's law.
pub const TABLE: [(f64, f64, f64); 10] = [
    (0.1, 9.998159, -0.009985),
    (0.2, 4.919167, -0.037881),
    (0.3, 3.087082, -0.077662),
    (0.4, 2.082498, -0.127038),
    (0.5, 1.432751, -0.186235),
    (0.6, 0.974872, -0.256138),
    (0.7, 0.634828, -0.337854),
    (0.8, 0.373146, -0.432611),
    (0.9, 0.166482, -0.541738),
    (0.95, 0.078927, -0.602134),
];

#[test]
fn the_restitution_formulas_match_their_tables() {
    for (e, a, _) in TABLE {
        close(dissipation_for_restitution(e, 2.0).unwrap(), a / 2.0, 1e-5);
        close(restitution_for_dissipation(a / 2.0, 2.0).unwrap(), e, 1e-5);
    }
    for (e, d) in [(0.3, 1.5231481), (0.6, 0.4743590), (0.9, 0.0825163)] {
        close(dissipation_for_restitution_approx(e, 2.0).unwrap(), d, 1e-6);
        close(restitution_for_dissipation_approx(d, 2.0).unwrap(), e, 1e-6);
    }
    close(1.0 - restitution_for_dissipation(1e-9, 1.0).unwrap(), 2e-9 / 3.0, 1e-5);
    assert_eq!(dissipation_for_restitution(1.0, 1.0), Ok(0.0));
    assert!(
        dissipation_for_restitution(1.1, 1.0).is_err()
            && restitution_for_dissipation(1.0, 0.0).is_err()
    );
}

#[test]
fn a_bounce_has_hunt_and_crossleys_restitution_and_depth() {
    for (e, a, slope) in TABLE {
        let (mut scene, ball) = on_floor(0.1, [1e6, a, 0.5], ball(1e-3).velocity([0.0, 0.0, -1.0]));
        weightless(&mut scene);
        let simulation = run_with(&scene, &["contact.dissipation", "contact.stiffness"]);
        close(simulation.body(ball).velocity.z, e, 5e-3);
        close(
            simulation.statistics().max_penetration,
            (2.0 * (a - a.ln_1p()) / (1e6 * a * a)).sqrt(),
            5e-3,
        );
        close(simulation.sensitivity(ball, "contact.dissipation").unwrap().velocity.z, slope, 2e-2);
        let by_stiffness = simulation.sensitivity(ball, "contact.stiffness").unwrap().velocity.z;
        assert!((by_stiffness * 1e6).abs() < 1e-3, "de/dln k is {}", by_stiffness * 1e6);
    }
}

#[test]
fn restitution_depends_on_neither_exponent_nor_stiffness() {
    for (exponent, stiffness) in [(1.0, 1e4), (1.0, 1e12), (1.5, 1e8), (2.0, 1e9)] {
        let (mut scene, ball) = on_floor(1.0, [stiffness, 0.5, 0.5], ball(0.1));
        scene.contact.exponent = Some(exponent);
        close(measure_impact(&scene, ball, Some(1.0)).unwrap().restitution, 0.748435, 1e-3);
    }
}

fn steel_ball(duration: f64) -> (Scene, osculate::BodyId) {
    let ball = Body::rigid("ball", Shape::sphere(0.01)).density(7800.0).position([0.0, 0.0, 0.01]);
    let (mut scene, ball) = on_floor(duration, [4.0 / 3.0 * 210e9 / 0.91 * 0.1, 0.0, 0.5], ball);
    scene.contact.exponent = Some(1.5);
    weightless(&mut scene);
    (scene, ball)
}

#[test]
fn a_steel_ball_bounces_as_hertz_says() {
    let (mut scene, ball) = steel_ball(1e-3);
    let impact = measure_impact(&scene, ball, Some(1.0)).unwrap();
    close(impact.peak_depth, 1.774968e-5, 5e-3);
    close(impact.contact_time, 5.224221e-5, 5e-3);
    scene.set("ball.velocity.z", -1.0).unwrap();
    close(run(&scene).pair_records()[0].1.peak_force, 2300.926, 5e-3);
}

#[test]
fn stiffness_is_in_physical_units_at_any_step() {
    for step in [None, Some(1e-4), Some(1e-3), Some(5e-2)] {
        let (mut scene, _) = on_floor(4.0, [1e5, 1.0, 0.5], ball(0.0).mass(2.0));
        scene.simulation.time_step = step;
        close(run(&scene).contacts()[0].penetration, 0.1962e-3, 1e-3);

        let (mut scene, _) = steel_ball(0.1);
        (scene.simulation.time_step, scene.contact.dissipation) = (step, Some(1.0));
        scene.simulation.duration = 1.0;
        scene.set("ball.force.z", -100.0).unwrap();
        close(run(&scene).contacts()[0].penetration, 2.194e-6, 1e-3);
    }
}

#[test]
fn an_oblique_bounce_slips_or_rolls() {
    for (tangential, exit, spin) in [(2.0, 1.64, 18.0), (0.5, 0.357143, 7.142857)] {
        let (mut scene, ball) =
            on_floor(0.05, [1e6, 0.373146, 0.2], ball(1e-3).velocity([tangential, 0.0, -1.0]));
        weightless(&mut scene);
        let end = run(&scene).body(ball);
        close(end.velocity.z, 0.8, 5e-3);
        close(end.velocity.x, exit, 5e-3);
        close(end.angular_velocity.y, spin, 5e-3);
    }
}

#[test]
fn a_bounce_does_not_depend_on_where_in_a_step_it_falls() {
    for index in 0..40 {
        let height = 0.5 + 0.02 * f64::from(index) / 39.0;
        let (scene, ball) = on_floor(1.0, [1e8, 0.1, 0.5], ball(height));
        let expected = restitution_for_dissipation(0.1, (2.0 * G * height).sqrt()).unwrap();
        close(measure_impact(&scene, ball, None).unwrap().restitution, expected, 5e-4);
    }
}

#[test]
fn an_elastic_ball_neither_climbs_nor_dies() {
    let (scene, ball) = on_floor(20.5 * 2.0 * (2.0 / G).sqrt(), [1e6, 0.0, 0.5], ball(1.0));
    let flying = history(&scene, ball).into_iter().filter(|(_, state)| state.position.z > 0.06);
    for (_, state) in flying {
        let apex = state.position.z - 0.05 + state.velocity.z.powi(2) / (2.0 * G);
        assert!((0.98..1.001).contains(&apex), "apex {apex}");
    }
}

#[test]
fn a_box_tumbles_about_its_middle_axis() {
    let mut scene = Scene::new(6.0);
    weightless(&mut scene);
    let body = scene.add(
        Body::rigid("box", Shape::cuboid([0.1, 0.2, 0.3]))
            .mass(1.0)
            .angular_velocity([0.1, 10.0, 0.0]),
    );
    let moments = osculate::Vec3::new(0.13, 0.10, 0.05).scaled(1.0 / 12.0);
    let spins: Vec<_> = history(&scene, body)
        .iter()
        .map(|(time, s)| (*time, s.orientation.matrix().transpose_times(s.angular_velocity)))
        .collect();
    for (_, spin) in &spins {
        close(0.5 * spin.dot(spin.times(moments)), 0.4167208, 5e-3);
        close(spin.times(moments).norm(), 0.08334037, 5e-3);
    }
    let flips = spins.windows(2).filter(|pair| pair[0].1.y * pair[1].1.y < 0.0);
    let times: Vec<_> =
        flips.map(|p| p[0].0 + (p[1].0 - p[0].0) * p[0].1.y / (p[0].1.y - p[1].1.y)).collect();
    assert_eq!(times.len(), 3);
    close(times[0], 1.170945, 5e-3);
    times.windows(2).for_each(|pair| close(pair[1] - pair[0], 2.341891, 5e-3));
}
