# Providing a Python that has the engine of this version.

python_versions <- ">=3.11"

.onLoad <- function(libname, pkgname) {
  source <- engine_source()
  if (!is.null(source)) {
    reticulate::py_require(paste("pyfut @", source), python_version = python_versions)
  }
}

# R runs this line while it installs the package, from the package's folder.
clone_at_installation <- if (file.exists(file.path("..", "pyfut", "version.py"))) normalizePath("..")

# The URL of the engine that belongs to this copy of the package. `inst/engine` links to the Python source,
# and R installs what links point to. Where git made no links, as on Windows, the place of origin serves.
engine_source <- function(folder = system.file("engine", package = "pyfut"),
                          origin = utils::packageDescription("pyfut"),
                          clone = clone_at_installation) {
  local <- c(origin$RemoteUrl, sub("^local::", "", origin$RemotePkgRef))
  folders <- c(folder, local, dirname(as.character(local)), clone)
  folders <- folders[file.exists(file.path(folders, "pyfut", "version.py"))]
  if (length(folders) > 0) {
    return(file_url(folders[1]))
  }
  place <- origin$RemoteUrl
  if (!is.null(origin$RemoteUsername)) {
    host <- sub("^api[.]|/api/.*$", "", origin$RemoteHost)
    place <- paste("https:/", host, origin$RemoteUsername, origin$RemoteRepo, sep = "/")
  }
  if (isTRUE(grepl("://|@", place))) paste0("git+", place, "@", origin$RemoteSha)
}

file_url <- function(folder) {
  path <- sub("^/?", "/", normalizePath(folder, winslash = "/"))
  paste0("file://", gsub("%2F", "/", utils::URLencode(enc2utf8(path), reserved = TRUE, repeated = TRUE)))
}

# reticulate uses the Python that the user points to, or else downloads one. Where downloads are blocked,
# a virtual environment is made from an installed Python, which needs only a package index.
start_python <- function() {
  may_choose <- !reticulate::py_available() && !nzchar(Sys.getenv("RETICULATE_PYTHON")) &&
    !is.null(engine_source())
  if (may_choose && file.exists(own_stamp())) {
    use_own_environment()
  }
  failure <- python_failure()
  if (!is.null(failure) && may_choose && !file.exists(own_stamp())) {
    message("pyfut: no Python could be downloaded; setting the engine up with an installed one.")
    failure <- tryCatch(use_own_environment(), error = conditionMessage)
    if (is.null(failure)) failure <- python_failure()
  }
  if (!is.null(failure)) {
    abort(
      "Python could not be set up for pyfut: ", failure,
      "\nThe first use needs the internet. To use a Python of your own, see help(\"pyfut-package\").",
      kind = "setup"
    )
  }
}

python_failure <- function() {
  outcome <- tryCatch(reticulate::py_config(), error = conditionMessage)
  if (is.character(outcome)) outcome
}

own_environment <- function() {
  file.path(tools::R_user_dir("pyfut", "cache"), paste0("python-", utils::packageVersion("pyfut")))
}

# Names the installation of this package from which the engine there came.
own_stamp <- function() {
  file.path(own_environment(), "installed-from.txt")
}

use_own_environment <- function() {
  folder <- own_environment()
  wanted <- paste(engine_source(), utils::packageDescription("pyfut")$Built)
  if (!file.exists(own_stamp())) {
    starter <- reticulate::virtualenv_starter(python_versions)
    if (is.null(starter)) {
      stop("No Python ", python_versions, " is installed.")
    }
    run_python(starter, "venv", "--clear", folder)
  }
  if (!file.exists(own_stamp()) || !identical(readLines(own_stamp()), wanted)) {
    pip_install(paste("pyfut @", engine_source()))
    writeLines(wanted, own_stamp())
  }
  reticulate::use_virtualenv(folder, required = FALSE)
  NULL
}

pip_install <- function(requirement) {
  run_python(reticulate::virtualenv_python(own_environment()), "pip", "install", "--quiet", requirement)
}

run_python <- function(python, ...) {
  if (system2(python, shQuote(c("-m", ...))) != 0) {
    abort("This command failed: ", paste(python, "-m", ...), kind = "setup")
  }
}

check_version <- function(found, wanted = format(utils::packageVersion("pyfut"))) {
  if (identical(found, wanted)) {
    return(invisible())
  }
  source <- engine_source()
  abort(
    "The R package pyfut ", wanted, " needs the engine of the same version, and the Python in use (",
    reticulate::py_exe(), ") has ", if (is.null(found)) "none" else paste("version", found), ". ",
    if (is.null(source)) {
      paste0("Install it from your clone with: ", pip_command("PATH/TO/CLONE"), "\nThen restart R.")
    } else {
      paste0(
        "Restart R and, before anything else, run Sys.setenv(RETICULATE_PYTHON = \"managed\") to have it ",
        "provided; or install it there with: ", pip_command(paste("pyfut @", source))
      )
    },
    kind = "setup"
  )
}

pip_command <- function(requirement) {
  paste(shQuote(reticulate::py_exe()), "-m pip install", shQuote(requirement))
}

# The optional Python packages, which are fetched when the engine first misses them.
optional_packages <- function() {
  declared <- unlist(reticulate::import("importlib.metadata")$requires("pyfut"))
  wanted <- sub("\\s*;.*", "", grep("extra ==", declared, value = TRUE, fixed = TRUE))
  names(wanted) <- sub("[^[:alnum:]_-].*", "", wanted)
  # Later versions than the lowest fail with an older R.
  if (getRversion() < "4.5.0") wanted[["rpy2"]] <- sub(">=", "==", wanted[["rpy2"]], fixed = TRUE)
  wanted
}

# Whether `module`, which the engine may have missed, was added.
provide_missing <- function(module) {
  optional <- if (!is.null(module)) optional_packages()
  if (is.null(module) || !module %in% names(optional) || has_module(module)) {
    return(FALSE)
  }
  if (!nzchar(Sys.getenv("RPY2_CFFI_MODE"))) {
    # In this mode rpy2 installs without a compiler.
    Sys.setenv(RPY2_CFFI_MODE = "ABI")
    on.exit(Sys.unsetenv("RPY2_CFFI_MODE"))
  }
  # An environment that the user chose is never changed.
  in_use <- normalizePath(c(dirname(dirname(reticulate::py_exe())), own_environment()), mustWork = FALSE)
  if (isTRUE(reticulate::py_config()$ephemeral)) {
    reticulate::py_require(optional[[module]])
  } else if (in_use[1] == in_use[2]) {
    message("pyfut: installing the Python package ", module, ".")
    pip_install(optional[[module]])
  }
  if (!has_module(module)) {
    abort(
      "This needs the Python package ", module, ". Install it with: ", pip_command(optional[[module]]),
      kind = "setup"
    )
  }
  TRUE
}

has_module <- function(name) {
  reticulate::import("importlib")$invalidate_caches()
  !is.null(reticulate::import("importlib.util")$find_spec(name))
}
