"""Different files that ran from one path. perf lists only the build id of the file that is there when it ends."""
import os
import platform
import shutil
import time

import pytest

from support import WORKLOADS, perftool
from support.binaries import compile_binary, function, library
from support.perfdata import Recording
from support.perffile import file_bytes

UNKNOWN = "[unknown]"
SECOND = 10**9


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Each has one function of its name. Only `large` differs in the size of its code."""
    folder = tmp_path_factory.mktemp("builds")
    return {name: library(folder / name, function(name, size))
            for name, size in [("old", 16), ("new", 16), ("large", 9000)]}


def identity(path):
    status = path.stat()
    return {"device": (os.major(status.st_dev), os.minor(status.st_dev)), "inode": status.st_ino}


class Scene:
    """A recording of programs that ran from `path`."""

    def __init__(self, folder, builds):
        self.path, self.root, self.builds = folder / "bin/app", folder / "root", builds
        self.recording, self.pid = Recording(), 100
        self.path.parent.mkdir()
        self.root.mkdir()

    def install(self, name, path=None):
        path = path or self.path
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.builds[name].path, f"{path}.next")
        os.rename(f"{path}.next", path)
        return identity(path)

    def give(self, name):
        return self.install(name, self.root / self.path.relative_to("/"))

    def run(self, name, exits=True, is_sampled=True, **values):
        self.pid += 1
        self.builds[name].map(self.recording, self.path, pid=self.pid, **values)
        if is_sampled:
            self.recording.sample([self.builds[name][name]], pid=self.pid)
        if exits:
            self.recording.exit(pid=self.pid)

    def lists(self, *names):
        for name in names:
            self.recording.build_id(self.path, self.builds[name].build_id)

    def happens_here(self):
        """Makes the later records look as if they were made on this machine, in this boot, 20 seconds ago."""
        self.recording.describe(hostname=platform.node(), osrelease=platform.release())
        self.recording.time = time.monotonic_ns() - 20 * SECOND

    def ends_now(self):
        self.recording.comm("last", pid=1, time=time.monotonic_ns())


@pytest.fixture
def scene(tmp_path, builds):
    return Scene(tmp_path, builds)


def causes(db):
    return [advice.split(" ", 1)[1].split(",")[0] for advice, in db.health("symbols", "advice")]


@pytest.mark.parametrize("listed", [[], ["new"], ["new", "new"]])
def test_a_deploy_between_two_runs(load, either_source, scene, listed):
    scene.run("old", **scene.install("old"))
    scene.run("new", **scene.install("new"))
    scene.lists(*listed)
    db = load(scene.recording)
    assert db.functions() == [UNKNOWN, "new"]
    assert causes(db) == ["was the path of several files"]


@pytest.mark.parametrize("given, expected", [("old", "old"), ("new", UNKNOWN)])
def test_the_missing_one_may_be_given(load, scene, given, expected):
    scene.run("old", **scene.install("old"))
    scene.run("new", **scene.install("new"))
    scene.lists("new")
    scene.give(given)
    assert load(scene.recording, symfs=scene.root).functions() == [expected, "new"]


def test_a_container_under_symfs_is_known_by_its_inode(load, scene):
    scene.run("old", **scene.give("old"))
    scene.run("new", device=(0, 50), inode=7)
    scene.lists("new")
    assert load(scene.recording, symfs=scene.root).functions() == ["old", UNKNOWN]


def test_an_inode_number_that_was_used_again(load, scene):
    now = scene.install("new")
    scene.run("old", generation=1, **now)
    scene.run("new", generation=2, **now)
    scene.lists("new")
    assert load(scene.recording).functions()[0] == UNKNOWN


@pytest.mark.parametrize("listed", [("old", "new"), ("new", "old")])
def test_the_listed_build_that_is_left_over(load, scene, listed):
    scene.run("old", device=(0, 50), inode=7)
    scene.run("new", **scene.install("new"))
    scene.lists(*listed)
    scene.install("old", scene.root / ".build-id" / "/".join([(id := scene.builds["old"].build_id.hex())[:2], id[2:]]))
    assert load(scene.recording, symfs=scene.root).functions() == ["old", "new"]


@pytest.mark.parametrize("other, expected", [("old", UNKNOWN), ("large", "new")])
def test_on_another_machine_only_the_size_of_the_code_tells(load, scene, other, expected):
    scene.run(other, device=(8, 1), inode=7)
    scene.run("new", device=(8, 1), inode=8)
    scene.lists("new")
    scene.give("new")
    assert load(scene.recording, symfs=scene.root).functions() == [UNKNOWN, expected]


def test_one_file_on_overlayfs_or_btrfs_has_several_devices(load, scene):
    scene.install("new")
    for device, generation in ((0, 50), 0), ((0, 51), 0), ((8, 1), 9):
        scene.run("new", device=device, inode=7, generation=generation)
    scene.lists("new")
    db = load(scene.recording)
    assert (db.functions(), causes(db)) == (["new"] * 3, [])


def test_containers_that_kept_running_were_each_read_by_perf(load, scene):
    scene.install("new")
    for inode in 7, 8:
        scene.run("new", exits=False, device=(0, 50), inode=inode, time=0)
    scene.lists("new", "new")
    assert load(scene.recording).functions() == ["new"] * 2


def test_a_process_that_never_ran_is_no_rival(load, scene):
    scene.install("new")
    scene.run("old", exits=False, is_sampled=False, device=(0, 50), inode=7, time=0)
    scene.run("new", device=(8, 1), inode=8)
    scene.lists("new")
    assert load(scene.recording).functions() == ["new"]


def test_each_file_of_a_run_lists_its_own_build(db, scene, tmp_path):
    for inode, name in enumerate(["old", "new"], 7):
        scene.recording = Recording()
        scene.recording.time = inode * SECOND
        scene.run(name, device=(8, 1), inode=inode)
        scene.lists(name)
        (tmp_path / f"perf.data.{inode}").write_bytes(file_bytes(scene.recording))
    scene.give("old")
    scene.install("new")
    db.attach(tmp_path / "perf.data.*", merge=1, symfs=scene.root)
    assert db.functions() == ["old", "new"]


@pytest.mark.parametrize("listed", [[], ["new"]])
@pytest.mark.parametrize("exits", [True, False])
def test_a_program_that_was_replaced_before_perf_ended(load, scene, listed, exits):
    scene.happens_here()
    scene.run("old", exits, **scene.install("old"))
    scene.install("new")
    scene.lists(*listed)
    scene.ends_now()
    db = load(scene.recording)
    assert (db.functions(), causes(db)) == ([UNKNOWN], ["is not the file that ran"])
    scene.give("old")
    db = load(scene.recording, symfs=scene.root)
    assert (db.functions(), causes(db)) == (["old"], [])


def test_a_program_that_was_overwritten_in_place(load, scene):
    scene.happens_here()
    same = scene.install("old")
    scene.run("old", **same)
    shutil.copy(scene.builds["new"].path, scene.path)
    scene.recording.time = time.monotonic_ns()
    scene.run("new", **same)
    scene.lists("new")
    assert load(scene.recording).functions() == [UNKNOWN, "new"]


@pytest.mark.parametrize("name, exits, expected, cause", [
    ("new", True, UNKNOWN, "is not the file that ran"), ("large", False, UNKNOWN, "is not the file that ran"),
    ("new", False, "new", "may not be the file that ran")])
def test_a_container_whose_path_the_host_has_too(load, scene, name, exits, expected, cause):
    host = scene.install("new")
    scene.happens_here()
    scene.recording.time = time.monotonic_ns()
    scene.run(name, exits, device=host["device"], inode=host["inode"] + 1)
    scene.lists("new")
    db = load(scene.recording)
    assert (db.functions(), causes(db)) == ([expected], [cause])


@pytest.mark.parametrize("hostname, uptime", [("elsewhere", 0), (platform.node(), 1000 * SECOND)])
def test_inodes_of_another_machine_or_boot_mean_nothing(load, scene, hostname, uptime):
    host = scene.install("new")
    scene.happens_here()
    scene.recording.describe(hostname=hostname)
    scene.recording.time += uptime
    scene.run("new", device=host["device"], inode=host["inode"] + 1)
    scene.lists("new")
    db = load(scene.recording)
    assert (db.functions(), causes(db)) == (["new"], [])


def test_the_same_build_installed_again_afterwards(serve, scene, tmp_path):
    scene.happens_here()
    scene.run("new", **scene.install("new"))
    scene.lists("new")
    path = tmp_path / "perf.data"
    path.write_bytes(file_bytes(scene.recording))
    os.utime(path, (time.time() - 10,) * 2)
    scene.install("new")
    db = serve(path)
    assert (db.functions(), causes(db)) == (["new"], [])


def test_a_disk_may_show_with_another_number(load, scene):
    host = scene.install("new")
    scene.happens_here()
    scene.recording.time = time.monotonic_ns()
    scene.run("new", device=(259, 77), inode=host["inode"])
    scene.lists("new")
    assert load(scene.recording).functions() == ["new"]


@pytest.mark.parametrize("script, expected", [("./app; mv next app; ./app", [UNKNOWN, "second"]),
                                              ("./app; mv next app", [UNKNOWN]),
                                              ("rm app; cp next app; ./app", ["second"])])
def test_with_the_real_perf(serve, tmp_path, script, expected):
    for name, path in ("first", "app"), ("second", "next"):
        compile_binary(tmp_path / path, WORKLOADS / "named.c", f"-DNAME={name}")
    path = perftool.record(tmp_path / "perf.data", ["sh", "-c", f"cd {tmp_path}; {script}"], "-e", "cpu-clock:u")
    assert serve(path).column("""SELECT function FROM perf_script WHERE module = 'app'
                                 GROUP BY pid, function HAVING count(*) > 3 ORDER BY min(ts)""") == expected
