"""The forms in which users get the sources."""

from pathlib import Path

from support.harness import ROOT, FolderTest

QUICK_COMPILER = "-DCMAKE_C_COMPILER=clang"  # twice as quick as gcc, where neither optimizes


class ReleaseTest(FolderTest):
    def unpack_archive(self) -> Path:
        [archive] = ROOT.glob("build/dist/*.tar.gz")
        self.call("tar", "-xf", archive)
        return self.folder / archive.name.removesuffix(".tar.gz")

    def publish(self) -> str:
        """Returns a git URL. Its commit is of the working tree's files, so that they are tested and not the last."""
        git = ["git", f"--git-dir={self.folder}/meshlod.git", f"--work-tree={ROOT}", "-C", ROOT]
        self.call("git", "init", "--bare", "--initial-branch=main", "meshlod.git")
        self.call(*git, "add", ".")
        self.call(*git, "-c", "user.name=test", "-c", "user.email=test@invalid", "commit", "--message=Release")
        return f"file://{self.folder}/meshlod.git"
