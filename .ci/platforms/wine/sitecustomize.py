"""Stand-ins for two calls that Python 3.12 makes and Wine 8 lacks. Real Windows needs neither."""

import _winapi
import ctypes
import os


def _parent_id():
    information = (ctypes.c_size_t * 6)()  # PROCESS_BASIC_INFORMATION ends with the parent's id.
    this_process = ctypes.c_void_p(-1)
    size = ctypes.sizeof(information)
    ctypes.windll.ntdll.NtQueryInformationProcess(this_process, 0, information, size, None)
    return information[5]


os.getppid = _parent_id  # Python's own calls PssCaptureSnapshot.
del _winapi.CopyFile2  # Without it, shutil copies by reading and writing.
