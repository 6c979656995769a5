"""Loads the compiled module, and names the system package to install if that fails."""

_PACKAGES = {
    "libfmt": "libfmt-dev",
    "libhwy": "libhwy-dev",
    "libre2": "libre2-dev",
    "libtbb": "libtbb-dev",
    "libutf8proc": "libutf8proc-dev",
}

try:
    import lockstep._native as native
except ImportError as error:
    for library, package in _PACKAGES.items():
        if f"{library}." in str(error):
            raise ImportError(
                f"{error}; on Debian or Ubuntu, run: sudo apt-get install {package}"
            ) from None
    raise

__all__ = ["native"]
