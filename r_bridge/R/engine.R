# Calling the Python engine, whose side of this is pyfut/bridge/session.py.

engine <- new.env(parent = emptyenv())

abort <- function(..., kind = "input", code = kind) {
  stop(errorCondition(paste0(...), code = code, class = c(paste0("pyfut_", kind, "_error"), "pyfut_error")))
}

session <- function() {
  if (is.null(engine$call)) {
    start_python()
    check_version(tryCatch(reticulate::import("pyfut.version")$`__version__`, error = function(e) NULL))
    engine$call <- reticulate::import("pyfut.bridge.session")$call
  }
  engine$call
}

# The setting up of Python may draw random names, which must not move the user's stream on.
keeping_random_state <- function(code) {
  workspace <- globalenv()
  before <- workspace$.Random.seed
  on.exit(if (!is.null(before)) workspace[[".Random.seed"]] <- before)
  code
}

ask <- function(request, arguments = list()) {
  force(arguments) # Any drawing in the user's own expressions must move the random state on.
  answer <- keeping_random_state(session()(request, pack_arguments(arguments), notify, interactive()))
  if (is.null(answer$error)) {
    return(answer$value)
  }
  if (keeping_random_state(provide_missing(answer$package))) {
    return(ask(request, arguments))
  }
  abort(answer$error, kind = answer$kind, code = answer$code)
}

notify <- function(text) {
  message(text, appendLF = FALSE, domain = NA)
}
