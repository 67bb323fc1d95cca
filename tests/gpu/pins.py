"""The viewer keeps the options and the JSON members of each release."""

import json

from pinning.programs import broken_promises
from support.harness import BUILD, ROOT, FolderTest, main


class Viewer(FolderTest):
    def test_its_options_and_its_json_are_still_there(self) -> None:
        model = (self.folder / self.generate("sphere", 600)).rename(self.folder / "model.ply")
        self.call(BUILD / "meshlod", "build", model, "-o", "model.mlod")
        pins = [json.loads(path.read_text()) for path in ROOT.glob("tests/pinned/*/viewer.json")]
        self.assertTrue(pins)
        for pin in pins:
            self.assertEqual(broken_promises(BUILD / "meshlod-view", pin, self.folder), [])


if __name__ == "__main__":
    main()
