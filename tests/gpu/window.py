"""meshlod-view in a window, on an X server of the test's own. It needs Xvfb and xdotool."""

import os
import re
import struct
import subprocess
import time
from collections.abc import Callable

from support.harness import BUILD, FolderTest, main

VIEWER = BUILD / "meshlod-view"
PATIENCE = 60  # seconds


class WindowTest(FolderTest):
    def start(self, *command: object) -> subprocess.Popen[str]:
        words = [str(word) for word in command]
        process = subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def setUp(self) -> None:
        super().setUp()
        self.call(BUILD / "meshlod", "build", self.generate("ring", 20000), "-o", "ring.mlod")
        server = self.start("Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-screen", 0, "400x300x24", "-fbdir", ".")
        assert server.stdout
        os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
        os.environ.pop("WAYLAND_DISPLAY", None)

    def open_viewer(self, *options: object, file: str = "ring.mlod") -> None:
        self.viewer = self.start(VIEWER, file, "--width", 320, "--height", 240, "--validate", *options)
        self.window = self.call(
            "timeout", PATIENCE, "xdotool", "search", "--sync", "--name", "triangles"
        ).stdout.strip()
        self.send("mousemove", "--window", self.window, 100, 100, "windowfocus", self.window)

    def send(self, *words: object) -> str:
        return self.call("xdotool", *words).stdout

    def title(self) -> str:
        return self.send("getwindowname", self.window).strip()

    def triangles(self) -> int:
        return int(re.findall(r"(\d+) triangles", self.title())[0])

    def screen(self) -> list[bytes]:
        """The server keeps its pixels in a file, as the end of an XWD image."""
        pixels = (self.folder / "Xvfb_screen0").read_bytes()[-400 * 300 * 4 :]
        return [color for (color,) in struct.iter_unpack("3sx", pixels)]

    def wait_until(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"{what}; the title is '{self.title()}'")
            time.sleep(0.05)

    def press(self, key: str, title_part: str) -> None:
        self.send("key", key)
        self.wait_until(f"{key} gives '{title_part}'", lambda: title_part in self.title())

    def change_picture(self, *words: object) -> None:
        before = self.screen()
        self.send(*words)
        self.wait_until(
            f"{words} redraws", lambda: sum(a != b for a, b in zip(before, self.screen(), strict=True)) > 999
        )

    def close_viewer(self) -> None:
        self.send("key", "Escape")
        self.assertEqual(self.viewer.wait(PATIENCE), 0)

    def test_the_keys_and_the_mouse_change_what_is_drawn(self) -> None:
        self.open_viewer("--no-panel")
        self.wait_until("a shaded model shows", lambda: len(set(self.screen())) > 100)
        self.change_picture("key", "c")
        fine = self.triangles()
        self.press("Up", "2 px, meshlet")
        self.assertLess(self.triangles(), fine)
        self.press("Down", " 1 px")
        self.change_picture("mousedown", 1, "mousemove_relative", 60, 30, "mouseup", 1)

        self.change_picture("mousedown", 3, "mousemove_relative", 20, 0, "mouseup", 3)
        self.change_picture("keydown", "a")
        self.send("keyup", "a")

        self.press("f", "frozen")
        frozen = self.triangles()
        self.change_picture("click", "--repeat", 8, "--delay", 1, 5)
        self.press("p", "raster, frozen")
        self.assertEqual(self.triangles(), frozen)
        self.press("p", "scene, frozen")
        self.assertEqual(self.triangles(), frozen)
        self.press("f", "scene, occlusion")
        self.assertLess(self.triangles(), frozen)
        self.send("key", "o")
        self.wait_until("O turns occlusion off", lambda: "occlusion" not in self.title())
        self.change_picture("windowsize", self.window, 390, 200)
        self.close_viewer()

    def test_a_flight_runs_in_the_window(self) -> None:
        self.open_viewer("--budget", 4)
        first = self.triangles()
        self.wait_until("pages stream in", lambda: self.triangles() > 2 * first)
        self.close_viewer()

    def test_a_model_opens_with_a_panel_whose_switches_work(self) -> None:
        self.open_viewer(file="ring.ply")
        self.wait_until("a shaded model shows", lambda: len(set(self.screen())) > 100)
        self.send("mousemove", "--window", self.window, 110, 44, "sleep", 0.3, "click", 1)
        self.wait_until("the slider sets the threshold", lambda: " 1 px" not in self.title())
        self.change_picture("key", "Tab")
        self.change_picture("key", "v", "key", "v")
        self.close_viewer()

    def test_with_no_display_it_says_what_to_do(self) -> None:
        self.assertIn("-o OUT.png", self.call("env", "-u", "DISPLAY", VIEWER, "ring.mlod", status=1).stderr)


if __name__ == "__main__":
    main()
