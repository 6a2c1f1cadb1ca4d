from streamlearn.cli.options import with_file_flags, with_parameters

__all__ = ["with_file_flags", "with_parameters"]
