"""The one exception family. `code` is stable; messages never quote audio or digits."""


class WarpwordError(Exception):
    code = "error"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        if code:
            self.code = code


class AudioError(WarpwordError):
    code = "invalid_audio"


class LimitError(WarpwordError):
    code = "limit_exceeded"


class GrammarError(WarpwordError):
    code = "invalid_grammar"


class ModelError(WarpwordError):
    code = "invalid_model"


class DataError(WarpwordError):
    code = "invalid_data"
