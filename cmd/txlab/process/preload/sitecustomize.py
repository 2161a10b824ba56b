"""Python imports this module at start-up. It puts the program under txlab's control, then runs the one that it hides."""

import importlib.machinery
import importlib.util
import os
import sys

_directory = os.path.dirname(__file__)

if os.path.isdir(os.environ.get("TXLAB_CONTROL", "")):
    import txlab_control
    import txlab_inputs
    import txlab_sockets

    txlab_control.start()
    txlab_sockets.install()
    if not txlab_control.settings["live"]:
        txlab_inputs.install()

sys.path[:] = [entry for entry in sys.path if entry != _directory]
if _spec := importlib.machinery.PathFinder.find_spec("sitecustomize"):
    sys.modules["sitecustomize"] = _module = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(_module)
