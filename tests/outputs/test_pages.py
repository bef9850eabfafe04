"""The pages of `--html`, in headless Chromium."""

import base64
import html
import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

SCENES = Path(__file__).resolve().parents[2] / "examples/scenes"
FLOOR = {"name": "floor", "kind": "static", "shape": {"type": "plane"}}

# Conditions on a pixel's r, g and b, each true of one thing that a page draws.
BODY = "b > 130 && b - r > 40 && g - r > 15 && b - g < 60"
HIGH_PRESSURE = "r > 220 && g > 130 && b < 70"
HIGH_STRESS = "g > 110 && g - r > 50 && g - b > 10"
FORCE_ARROW = "r > 200 && g < 50 && b > 50 && b < 95"
AT_FAULT = "r > 150 && r > 2 * g && Math.abs(g - b) < 15"
FINDING = "r > 200 && g < 160 && b < 60"
BLUE_CURVE = "b > 200 && r < 110 && g < 150"
ORANGE_CURVE = "r > 220 && g > 90 && g < 160 && b < 90"
INSIDE_OTHERS = "r < 200 && b - r > 15 && b - r < 45"

COUNT_PIXELS = """async (png) => {
    const image = new Image();
    image.src = "data:image/png;base64," + png;
    await image.decode();
    const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
    pen.drawImage(image, 0, 0);
    const { data } = pen.getImageData(0, 0, image.width, image.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
        const r = data[at], g = data[at + 1], b = data[at + 2];
        if (CONDITION) count++;
    }
    return count;
}"""
# So that a pressed button does not pass for a changed view.
WITHOUT_CONTROLS = ".toolbar { visibility: hidden }"


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            args=["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
        )


@pytest.fixture
def page(browser, tmp_path):
    """A tab of a notebook's size, which must log no error and request nothing."""
    tab = browser.new_page(viewport={"width": 900, "height": 600}, offline=True)
    errors, requests = [], []
    tab.on("pageerror", lambda error: errors.append(error.stack))
    tab.on("request", lambda request: requests.append(request.url))

    def note(message):
        # WebGL reports its errors as warnings.
        if message.type == "error" or "INVALID_" in message.text:
            errors.append(message.text)

    tab.on("console", note)
    yield tab
    tab.close()
    assert errors == []
    assert set(requests) <= {(tmp_path / "page.html").as_uri()}


@pytest.fixture
def show(osculate, page, tmp_path):
    """Runs a command with `--html`, and opens its page."""

    def run_and_open(*args, status=0):
        done = osculate(*args, "--html", "page.html")
        assert done.returncode == status, done.stderr
        page.goto((tmp_path / "page.html").as_uri())
        return done

    return run_and_open


@pytest.fixture
def scene(tmp_path):
    """Writes a scene of some bodies, and gives its file."""

    def write(bodies, joints=(), **simulation):
        tree = {"simulation": simulation, "body": bodies, "joint": joints}
        (tmp_path / "scene.json").write_text(json.dumps(tree))
        return "scene.json"

    return write


def ball(name, position):
    shape = {"type": "sphere", "radius": 0.05}
    return {"name": name, "shape": shape, "position": position}


def picture(area):
    return area.screenshot(style=WITHOUT_CONTROLS)


def pixels(area, condition):
    png = base64.b64encode(picture(area)).decode()
    return area.page.evaluate(COUNT_PIXELS.replace("CONDITION", condition), png)


def view(page):
    return page.locator(".viewport")


def scrub(page, share):
    scrubber = page.locator(".player input")
    box = scrubber.bounding_box()
    across = 1 + share * (box["width"] - 2)
    scrubber.click(position={"x": across, "y": box["height"] / 2})


def clock(page):
    return float(page.locator(".clock").inner_text().split()[0])


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_a_run_draws_scrubs_and_plays(show, page):
    show("run", SCENES / "toss.toml")
    assert pixels(view(page), BODY) > 300
    for plot in page.locator(".plot canvas").all():
        assert pixels(plot, BLUE_CURVE) > 30
    expect(page.locator(".card", has_text="Contacts")).to_contain_text("cube")

    start, cursor = picture(view(page)), page.locator(".cursor").first
    cursor_at_start = cursor.bounding_box()["x"]
    scrub(page, 0.5)
    assert clock(page) == pytest.approx(0.5, abs=0.03)
    assert picture(view(page)) != start
    assert cursor.bounding_box()["x"] > cursor_at_start + 50

    middle = clock(page)
    page.keyboard.press("ArrowRight")
    assert middle < clock(page) < middle + 0.01
    page.locator(".plot canvas").first.click(position={"x": 60, "y": 30})
    assert clock(page) < 0.1

    press(page, "Play")
    expect(page.locator(".clock")).to_have_text("1.0000 s", timeout=30_000)
    page.get_by_label("Speed").select_option("0.001×")
    press(page, "Play")
    page.wait_for_timeout(300)
    press(page, "Pause")
    assert clock(page) < 0.05


def test_the_camera_orbits_pans_and_zooms(show, page):
    show("run", SCENES / "toss.toml")
    seen = [picture(view(page))]
    for button in ("left", "right"):
        page.mouse.move(250, 250)
        page.mouse.down(button=button)
        page.mouse.move(290, 260)
        page.mouse.up(button=button)
        seen.append(picture(view(page)))
    page.mouse.wheel(0, 300)
    page.wait_for_timeout(100)
    seen.append(picture(view(page)))
    assert len(set(seen)) == 4

    page.get_by_label("Follow a body").select_option("cube")
    scrub(page, 1)
    assert pixels(view(page), BODY) > 10_000


def test_patches_and_arrows_show_in_playback(show, page):
    show("run", SCENES / "block-on-plate.toml", "--set", "simulation.duration=3")
    assert pixels(view(page), HIGH_PRESSURE) == 0
    scrub(page, 0.8)
    expect(page.locator(".keys")).to_contain_text("Pressure (Pa)")
    assert pixels(view(page), HIGH_PRESSURE) > 20
    press(page, "Pressure")
    assert pixels(view(page), HIGH_PRESSURE) == 0

    arrow = pixels(view(page), FORCE_ARROW)
    assert arrow > 50
    page.get_by_label("Force scale").fill("0.25")
    assert pixels(view(page), FORCE_ARROW) > arrow


@pytest.mark.parametrize("name", ["dent", "soft-stack"])
def test_stress_shows_in_playback(show, page, name):
    show("run", SCENES / f"{name}.toml", "--set", "simulation.duration=0.4")
    at_rest = pixels(view(page), HIGH_STRESS)
    page.get_by_label("Range of stress").select_option("frame")
    scrub(page, 0.9)
    expect(page.locator(".keys")).to_contain_text("Stress (Pa)")
    assert pixels(view(page), HIGH_STRESS) > at_rest + 50


def test_visual_geometry_gives_way_to_collision_geometry(show, page, tmp_path):
    (tmp_path / "ball.urdf").write_text(
        """<robot name="robot"><link name="ball">
        <inertial><mass value="1"/>
          <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
        <visual><geometry><box size="0.2 0.2 0.2"/></geometry>
          <material name="green"><color rgba="0 1 0 1"/></material></visual>
        <collision><geometry><sphere radius="0.1"/></geometry></collision>
        </link></robot>"""
    )
    green = "g > 120 && r < 40 && b < 40"
    show("run", "ball.urdf", "--set", "simulation.duration=0.1")
    assert pixels(view(page), green) > 5000
    press(page, "Collision")
    assert pixels(view(page), green) == 0
    assert pixels(view(page), BODY) > 2000


def test_a_failed_run_plays_up_to_its_failure_and_is_marked(show, page, scene):
    ends = {"parent": "world", "child": "culprit"}
    drive = {"target": [[0, 0], [0.2, 0], [1, 1]]}
    joints = [
        {"name": "weld", "type": "fixed", **ends},
        {
            "name": "motor",
            "type": "revolute",
            "axis": [0, 0, 1],
            "drive": drive,
            **ends,
        },
    ]
    bodies = [FLOOR, ball("culprit", [0, 0, 0.1]), ball("bystander", [0.2, 0, 0.25])]
    show("run", scene(bodies, joints, duration=1, time_step=1e-3), status=1)
    expect(page.get_by_role("alert")).to_contain_text("motor")
    expect(page.locator(".failure .badge")).to_have_text(["culprit"])
    assert clock(page) == pytest.approx(0.2, abs=0.01)
    assert pixels(view(page), AT_FAULT) > 1500
    end = picture(view(page))
    scrub(page, 0)
    assert picture(view(page)) != end


def test_names_stay_text(show, page, scene):
    names = ["</script>", "=1+1", "<b id=bold>"]
    balls = [ball(name, [0.2 * i, 0, 0.05]) for i, name in enumerate(names)]
    show("run", scene([FLOOR, *balls], duration=0.1))
    choices = page.get_by_label("Follow a body").locator("option")
    expect(choices).to_have_text(["All bodies", "floor", *names])
    for name in names:
        expect(page.locator(".card", has_text="Contacts")).to_contain_text(name)
        expect(page.locator(".legend").first).to_contain_text(name)
    expect(page.locator("#bold")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)


def test_a_hundred_bodies_for_ten_seconds_take_under_20_mb(show, page, scene, tmp_path):
    balls = [
        ball(f"ball{i}", [0.11 * (i % 10), 0.11 * (i // 10), 0.06 + 0.002 * i]) for i in range(100)
    ]
    show("run", scene([FLOOR, *balls], duration=10, time_step=5e-3))
    assert (tmp_path / "page.html").stat().st_size < 20e6
    scrub(page, 1)
    assert clock(page) == 10
    assert pixels(view(page), BODY) > 3000


def test_a_run_fits_a_notebooks_frame(osculate, page, tmp_path):
    assert osculate("run", SCENES / "toss.toml", "--html", "page.html").returncode == 0
    source = html.escape((tmp_path / "page.html").read_text(encoding="utf-8"))
    page.set_content(
        f'<iframe sandbox="allow-scripts" width="860" height="560" srcdoc="{source}"></iframe>'
    )
    frame = page.frame_locator("iframe")
    for part in (".player", ".plot >> nth=2"):
        expect(frame.locator(part)).to_be_in_viewport(ratio=1)
    assert pixels(frame.locator(".viewport"), BODY) > 300


def test_check_marks_a_finding_and_goes_to_it(show, page, tmp_path):
    corners = [f"v {x} {y} {z}" for x in (0, 1) for y in (0, 1) for z in (0, 1)]
    without_lid = ["f 1 2 4 3", "f 5 7 8 6", "f 1 5 6 2", "f 3 4 8 7", "f 1 3 7 5"]
    (tmp_path / "open.obj").write_text("\n".join(corners + without_lid) + "\n")
    show("check", "open.obj", status=1)
    finding = page.locator(".finding", has_text="open edge")
    expect(finding.locator(".advice")).not_to_be_empty()
    assert pixels(view(page), BODY) > 5000
    assert pixels(view(page), FINDING) > 500

    seen = [picture(view(page))]
    finding.click()
    seen.append(picture(view(page)))
    press(page, "Next place")
    seen.append(picture(view(page)))
    assert len(set(seen)) == 3


def test_check_draws_a_scene(show, page):
    show("check", SCENES / "soft-stack.toml")
    assert pixels(view(page), BODY) > 1000


def test_probe_draws_the_energy_over_the_distances(show, page):
    path = ["--body", "ball", "--from", "0,-0.2", "--to", "0,0.4"]
    show("probe", SCENES / "dent.toml", *path)
    assert pixels(view(page), INSIDE_OTHERS) > 5000
    assert pixels(view(page), ORANGE_CURVE) > 200
    assert pixels(page.locator(".plot canvas").first, ORANGE_CURVE) > 50
    deepest = picture(view(page))
    scrub(page, 0)
    expect(page.get_by_label("Place on the path")).to_have_value("0")
    assert picture(view(page)) != deepest


def test_calibrate_draws_measured_against_fitted(show, page, osculate):
    toss = [SCENES / "toss.toml", "--set", "simulation.duration=0.3"]
    for file, speed in (("fitted.csv", 1.5), ("spare.csv", 1.2)):
        truth = ["--set", "contact.friction=0.45", "--set", f"cube.velocity.x={speed}"]
        made = osculate("run", *toss, *truth, "--csv", file)
        assert made.returncode == 0, made.stderr
    data = ["--data", "fitted.csv", "--hold-out", "spare.csv"]
    show("calibrate", *toss, "--fit", "contact.friction", *data)
    row = page.locator("tr", has=page.locator(".interval"))
    expect(row).to_contain_text(re.compile(r"contact\.friction.*0\.4[45]"))
    expect(row.locator(".band")).to_be_visible()
    assert pixels(page.locator(".descent canvas"), BLUE_CURVE) > 30
    assert pixels(page.locator(".comparison canvas").first, BLUE_CURVE) > 50

    held_out = page.locator(".badge", has_text="held out")
    expect(held_out).to_be_hidden()
    press(page, "›")
    expect(held_out).to_be_visible()
