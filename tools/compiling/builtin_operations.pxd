# Python's own operations, as `rewriting` spells them for Cython. None knows anything of an MSX.

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from libc.string cimport memcmp, memmove


cdef inline object untyped(object value):
    return value


cdef inline Py_ssize_t as_number(Py_ssize_t value) noexcept:
    return value


cdef inline char* plain_bytes(object whole, Py_ssize_t* size, bint to_write) noexcept:
    """Where its bytes are, or NULL if it is anything but bytes in a row."""
    cdef Py_buffer* view
    if type(whole) is bytearray:
        size[0] = PyByteArray_GET_SIZE(whole)
        return PyByteArray_AS_STRING(whole)
    if type(whole) is bytes and not to_write:
        size[0] = PyBytes_GET_SIZE(whole)
        return PyBytes_AS_STRING(whole)
    if type(whole) is memoryview:
        view = PyMemoryView_GET_BUFFER(whole)
        if view.ndim == view.itemsize == view.strides[0] == 1 and not (to_write and view.readonly):
            size[0] = view.len
            return <char*>view.buf
    return NULL


cdef inline int set_slice(object target, Py_ssize_t start, Py_ssize_t stop, object data) except -1:
    """target[start:stop] = data"""
    cdef Py_ssize_t room = 0, size = 0
    cdef char* to = plain_bytes(target, &room, True)
    cdef char* source = plain_bytes(data, &size, False)
    if to and source and 0 <= start <= stop <= room and stop - start == size:
        memmove(to + start, source, size)
    else:
        target[start:stop] = data
    return 0


cdef inline int copy_slice(
    object target, Py_ssize_t start, Py_ssize_t stop, object data, Py_ssize_t low, Py_ssize_t high
) except -1:
    """target[start:stop] = data[low:high]"""
    cdef Py_ssize_t room = 0, size = 0
    cdef char* to = plain_bytes(target, &room, True)
    cdef char* source = plain_bytes(data, &size, False)
    cdef bint is_inside = 0 <= start <= stop <= room and 0 <= low <= high <= size
    if to and source and is_inside and stop - start == high - low:
        memmove(to + start, source + low, high - low)
    else:
        target[start:stop] = data[low:high]
    return 0


cdef inline bytes bytes_of(object data, Py_ssize_t low, Py_ssize_t high):
    """bytes(data[low:high])"""
    cdef Py_ssize_t size = 0
    cdef char* source = plain_bytes(data, &size, False)
    if source and 0 <= low <= high <= size:
        return PyBytes_FromStringAndSize(source + low, high - low)
    return bytes(data[low:high])


cdef inline bint starts_with_slice(
    object whole, object data, Py_ssize_t low, Py_ssize_t high
) except -1:
    """whole.startswith(data[low:high])"""
    cdef Py_ssize_t room = 0, size = 0
    cdef char* first = plain_bytes(whole, &room, False)
    cdef char* second = plain_bytes(data, &size, False)
    if first and second and 0 <= low <= high <= size:
        return high - low <= room and memcmp(first, second + low, high - low) == 0
    return whole.startswith(data[low:high])


cdef inline bint starts_with_at(object whole, object data, Py_ssize_t start) except -1:
    """whole.startswith(data, start)"""
    cdef Py_ssize_t room = 0, size = 0
    cdef char* first = plain_bytes(whole, &room, False)
    cdef char* second = plain_bytes(data, &size, False)
    if first and second and 0 <= start <= room - size:
        return memcmp(first + start, second, size) == 0
    return whole.startswith(data, start)
