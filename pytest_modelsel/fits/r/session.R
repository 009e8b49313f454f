# Running the user's code, and moving data between Python and R.

# Calls f, and returns what it signalled and printed as data. Nothing reaches the console.
guarded <- function(f, ...) {
  output <- rawConnection(raw(0), "w")
  depth <- sink.number()
  sink(output)
  sink(output, type = "message")
  on.exit({
    sink(type = "message")
    while (sink.number() > depth) sink()
    close(output)
  })
  warned <- error <- package <- character(0)
  value <- tryCatch(
    withCallingHandlers(f(...), warning = function(w) {
      if (getOption("warn") < 2) {
        if (getOption("warn") >= 0) warned <<- c(warned, conditionMessage(w))
        tryInvokeRestart("muffleWarning")
      }
    }),
    error = function(e) {
      error <<- error_text(e)
      if (inherits(e, "packageNotFoundError")) package <<- e$package
      NULL
    }
  )
  printed <- rawConnectionValue(output)
  if (length(error) + length(warned) + length(printed) == 0) return(list(value))
  list(value, as_text(error), as_text(package), as_text(warned), printed)
}

# Calls f, and drops its warnings. An error comes back as a second element.
quietly <- function(f, ...) {
  tryCatch(
    list(withCallingHandlers(f(...), warning = function(w) tryInvokeRestart("muffleWarning"))),
    error = function(e) list(NULL, as_text(error_text(e)))
  )
}

error_text <- function(e) {
  call <- conditionCall(e)
  place <- if (is.null(call)) "" else paste(" in", strtrim(deparse(call, nlines = 1), 70))
  paste0("Error", place, ": ", conditionMessage(e))
}

as_text <- function(x) {
  x <- enc2utf8(as.character(x))
  if (all(validUTF8(x))) x else iconv(x, "UTF-8", "UTF-8", sub = "byte")
}

set_seed <- function(seed) set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")

# A copy of a model holds its scope, so nothing here may lead back to the rest of our code.
new_scope <- function() {
  outer <- new.env(parent = globalenv())
  outer$.scope <- new.env(parent = outer)
  evalq(envir = outer, {
    source <- function(file, local = FALSE, ...) {
      if (is.logical(local)) local <- if (local) parent.frame() else .scope
      base::source(file, local, ...)
    }
    q <- quit <- function(...) stop("a method must not end R")
  })
  outer$.scope
}

# The functions that pieces of code end with. They share one scope, which no other method sees.
load_code <- function(texts, keywords) {
  scope <- new_scope()
  # A generic that is called through this finds the S3 methods which the code defines.
  in_scope <- eval(quote(function(generic, ...) generic(...)), scope)
  set_seed(0)
  functions <- Map(function(text, keyword) {
    f <- eval(parsed(text), scope)
    if (!is.function(f)) stop(keyword, " must end with a function", call. = FALSE)
    f
  }, texts, keywords)
  names(functions) <- keywords
  for (keyword in intersect(keywords, c("code", "predict", "linear_predictor"))) {
    arguments <- arguments_of(functions[[keyword]])
    if (length(arguments) < 2 && !"..." %in% arguments) {
      stop("the function that ", keyword, " ends with must take two arguments", call. = FALSE)
    }
  }
  list(functions = functions, in_scope = in_scope, scope = scope)
}

parsed <- function(text) {
  tryCatch(
    parse(text = text, keep.source = FALSE, encoding = "UTF-8"),
    error = function(e) stop(conditionMessage(e), call. = FALSE)
  )
}

arguments_of <- function(f) names(formals(args(f)))

# A generic such as confint has a second argument without a default, and does not need it.
needs_second_argument <- function(f) {
  arguments <- formals(args(f))
  is_pair <- length(arguments) == 2 && !"..." %in% names(arguments)
  is_pair && identical(arguments[[2]], quote(expr = ))
}

# What R needs to know of the columns of X. `levels` has NULL for a numeric column.
describe_columns <- function(code, names, levels, ordered) {
  # In a formula, a column would hide a response of the same name.
  response <- arguments_of(code$functions$code)[2]
  names <- make.unique(c(response, names))[-1]
  syntactic <- make.names(names, unique = TRUE)
  factors <- which(!vapply(levels, is.null, NA))
  list(names = names, syntactic = syntactic, factors = factors, levels = levels, ordered = ordered)
}

# For each column, the ways in which R may spell its name.
spellings <- function(columns) {
  quoted <- vapply(columns$names, function(x) deparse(as.name(x), backtick = TRUE), "")
  lapply(list(columns$names, quoted, columns$syntactic), as_text)
}

as_frame <- function(values, columns) {
  rows <- length(values) %/% length(columns$names)
  if (anyNA(values)) values[is.na(values)] <- NA
  dim(values) <- c(rows, length(columns$names))
  frame <- vector("list", length(columns$names))
  for (j in seq_along(frame)) frame[[j]] <- values[, j]
  for (j in columns$factors) {
    class <- c(if (columns$ordered[j]) "ordered", "factor")
    codes <- as.integer(frame[[j]]) + 1L
    frame[[j]] <- structure(codes, levels = columns$levels[[j]], class = class)
  }
  attributes(frame) <- list(names = columns$names, class = "data.frame", row.names = c(NA, -rows))
  frame
}

as_response <- function(values, rows, survival) {
  if (length(values) == rows) return(values)
  y <- matrix(values, rows)
  if (survival) return(survival::Surv(y[, 1], y[, 2]))
  colnames(y) <- paste0("y", seq_len(ncol(y)))
  y
}

# One replication: the model, and what the functions for selected= and the like say of it.
fit <- function(code, columns, values, integers, row_names, response, survival, seed, asked) {
  X <- as_frame(values, columns)
  for (j in integers) X[[j]] <- as.integer(X[[j]])
  if (length(row_names)) row.names(X) <- make.unique(row_names)
  y <- as_response(response, nrow(X), survival)
  method <- code$functions$code
  set_seed(seed)
  model <- method(X, y)
  stated <- lapply(code$functions[asked], function(f) {
    wants_X <- identical(arguments_of(f)[2], "X") || needs_second_argument(f)
    if (wants_X) code$in_scope(f, model, X) else code$in_scope(f, model)
  })
  result <- list(model = model, code = code, columns = columns)
  c(list(result), lapply(c(list(model), stated), as_plain))
}

stated_prediction <- function(result, keyword, values) {
  X <- as_frame(values, result$columns)
  predicted <- result$code$in_scope(result$code$functions[[keyword]], result$model, X)
  numbers <- as_numbers(predicted, nrow(X))
  if (ncol(numbers) == 1) return(numbers)
  # Columns that are named after the classes, or after the outputs of y, follow their names.
  for (names in list(seq_len(ncol(numbers)) - 1, paste0("y", seq_len(ncol(numbers))))) {
    places <- match(names, colnames(predicted))
    if (!anyNA(places)) return(numbers[, places, drop = FALSE])
  }
  numbers
}

# A matrix with this many rows. Dimensions after the second are joined to it.
as_numbers <- function(x, rows = NROW(x)) {
  if (is.data.frame(x) || isS4(x)) x <- as.matrix(x)
  if (!is.numeric(x)) stop("it gave a ", class(x)[1], ", and not numbers", call. = FALSE)
  if (NROW(x) != rows && !(rows == 1 && is.null(dim(x)))) {
    stop("it gave ", NROW(x), " values for ", rows, " rows", call. = FALSE)
  }
  matrix(as.double(x), rows)
}

# A vector or a matrix, as list(kind, values, labels, rows). Of anything else, only its class.
as_plain <- function(x) {
  if (isS4(x) && inherits(x, "Matrix")) x <- as.matrix(x)
  if (is.list(x) && !is.object(x) && is.null(names(x)) && all(lengths(x) == 1)) {
    if (length(x) == 0) x <- character(0) else if (all(vapply(x, is.character, NA))) x <- unlist(x)
  }
  if (is.null(x) || !is.atomic(x)) return(list(class(x)[1]))
  labels <- as_text(if (length(dim(x)) > 1) rownames(x) else names(x))
  if (is.character(x) || is.factor(x)) {
    list("character", replace(as_text(x), is.na(x), "NA"), labels, NROW(x))
  } else {
    list(if (is.logical(x)) "logical" else "numeric", as.double(x), labels, NROW(x))
  }
}

apply_to_model <- function(result, text) {
  f <- eval(parsed(text), result$code$scope)
  as_plain(result$code$in_scope(f, result$model))
}

# A model's methods are in packages, which another process may not have loaded.
to_bytes <- function(result) {
  serialize(list(result, loadedNamespaces(), search()), NULL, xdr = FALSE)
}

from_bytes <- function(bytes) {
  parts <- unserialize(bytes)
  for (package in setdiff(parts[[2]], loadedNamespaces())) loadNamespace(package)
  for (entry in rev(setdiff(parts[[3]], search()))) {
    if (startsWith(entry, "package:")) attachNamespace(sub("package:", "", entry))
  }
  parts[[1]]
}

installation <- function() {
  files <- Sys.glob(file.path(.libPaths(), "*", "DESCRIPTION"))
  as_text(c(R.version.string, paste(files, tools::md5sum(files))))
}

global_names <- function() as_text(ls(globalenv()))
