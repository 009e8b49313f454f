import psutil
import pytest

from pytest_modelsel.arguments import memory_limit

LAYOUTS = {
    "a container": ("0::/", {"memory.max": "5000"}),
    "a parent's limit": ("0::/a/b", {"a/memory.max": "5000", "a/b/memory.max": "max"}),
    "the first layout": ("3:cpu:/a\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": "5000"}),
}


@pytest.mark.parametrize(("groups", "limits"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_limit_of_a_control_group_counts(tmp_path, groups, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory_limit(tmp_path) == 5000


def test_without_control_groups_the_limit_is_the_machines(tmp_path):
    assert memory_limit(tmp_path) == psutil.virtual_memory().total
