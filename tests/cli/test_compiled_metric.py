SOURCE = "import numba\n@numba.njit\ndef d(a, b):\n    return abs(a[0] - b[0]) + abs(a[1] - b[1])\n"


def test_a_table_gives_a_numba_function_numbers(run, write, module):
    metric = f"--metric {module('blocks', SOURCE)}:d"
    write("in.csv", "name,x,y\na,0,0.5\nb,9,9\nc,1e0,0\n")
    error = run(f"cluster in.csv {metric} --height 2").error
    assert "line 2" in error and "'name'" in error
    done = run(f"cluster in.csv {metric} --triangle --height 2 --ignore name --save m --output -")
    assert done.column("cluster") == ["0", "1", "0"]
    assert run(f"predict m {metric}", write("new.csv", "y,x\n9,8.5\n")).column("cluster") == ["1"]
