# The engine decides what a plot shows, in pyfut/presentation/plots/. Each `paint_` function draws the
# data that name it as their painter.

# Okabe and Ito's palette, which colour-blind readers can tell apart.
colours <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
most_roomy_rows <- 8

#' Plot a result
#'
#' The figures show the same data as Python's. More than about 30 groups need a taller device than usual.
#'
#' @param x A result.
#' @param kind By default the method's main figure or, where that cannot be drawn, `"groups"`.
#'   * `"groups"`: the mean of each group, or of the 81 largest; the main figure of the Forward U-Test and of
#'     a replication, where it shows both cohorts;
#'   * `"interaction"`: the mean over the pair that the verdict names, or else the first two factors;
#'   * `"survival"`: for a time to an event, each group's curve;
#'   * `"pairs"`: a scan's main figure, its best pairs;
#'   * `"manhattan"`, `"qq"`: a scan's tests of single markers;
#'   * `"heatmap"`, `"network"`: a scan's tests of pairs, genome by genome and on a circle;
#'   * `"cells"`: GMDR's main figure, a grid of positive and negative scores, up to order 4 and 400 cells;
#'   * `"information"`: MDR's interaction graph, of the factors of GMDR's best models;
#'   * `"triples"`, `"sets"`: a scan's best triples, and its best pairs of sets;
#'   * `"aic"`: a stepwise regression's main figure, the AIC as terms enter;
#'   * `"coefficients"`: those of a stepwise regression;
#'   * `"cv"`: the cross-validation curve;
#'   * `"null"`: the permutation distribution and the observed value;
#'   * `"traits"`: the only figure of several traits, each one's adjusted p-value;
#'   * `"effects"` and `"within"`: each cell against the reference, and each factor within the others;
#'   * `"forest"`: the studies of a meta-analysis, and their pooled estimates;
#'   * `"call_rate"`, `"maf"`, `"hwe"`, `"subject_call_rate"` and `"heterozygosity"`: those of [qc()];
#'   * `"power"`: power against sample size.
#' @param ... Nothing: any other option is an error. [ggplot2::ggsave()] sets the size.
#' @param title A heading.
#' @param scale For `"groups"` and `"interaction"`: `"trait"`, the default, shows the trait adjusted for the
#'   covariates, and `"score"` the mean score.
#' @param term For a meta-analysis: a term other than the leading one.
#' @param order For GMDR's `"cells"`: a searched order other than the best.
#' @param factors For `"interaction"`: another pair that the result lists or, with `data`, any two factors.
#' @param data,pheno The subjects, as for [read_study()].
#' @return A ggplot, to print or to add to. Bars are 95% intervals, which take no account of the search.
#' @examples
#' fit <- gmdr(trait ~ 1, data = simulate_study(), orders = 2, permutations = 99)
#' plot(fit)
#' plot(fit, "null", title = "99 permutations")
#' plot(fit, factors = c("snp3", "snp4"), data = simulate_study())
#' @export
plot.pyfut_result <- function(x, kind = NULL, ..., title = NULL, scale = NULL, order = NULL, factors = NULL,
                              data = NULL, pheno = NULL, term = NULL) {
  if ("size" %in% ...names()) {
    abort("A ggplot has no `size`. Give the width and the height to ggplot2::ggsave().")
  }
  options <- list(
    kind = kind, title = title, scale = scale, order = order, factors = factors, term = term, ...
  )
  shown <- ask("plot", c(options, as_fitted(x, list(data = data, pheno = pheno), parent.frame())))
  shown$limits <- unlist(shown$limits)
  titles <- c("x_label", "y_label", "legend_title", "note")
  shown[titles] <- lapply(shown[titles], for_any_device)
  shown$layers <- lapply(shown$layers, unpack_frame)
  paint <- get(paste0("paint_", shown$painter), mode = "function")
  paint(unpack_frame(shown$rows), shown) + ggplot2::labs(title = title)
}

# R's PDF device has only Latin letters.
for_any_device <- function(text) {
  text <- gsub("\u2212log\u2081\u2080", "-log10", text, fixed = TRUE)
  gsub("\u03bb =", "lambda =", text, fixed = TRUE)
}

new_plot <- function(rows, data, mapping = ggplot2::aes()) {
  or_null <- function(text) if (nzchar(text)) wrapped(text, 50)
  ggplot2::ggplot(rows, mapping) +
    ggplot2::labs(x = or_null(data$x_label), y = or_null(data$y_label), caption = or_null(data$note)) +
    ggplot2::theme_bw() +
    ggplot2::theme(panel.grid.minor = ggplot2::element_blank(), legend.position = "bottom")
}

in_order <- function(labels) {
  factor(labels, unique(labels))
}

wrapped <- function(text, width = 40) {
  vapply(strwrap(text, width, simplify = FALSE), paste, "", collapse = "\n")
}

colour_scale <- function(name, n_levels) {
  if (n_levels > length(colours)) {
    return(ggplot2::scale_colour_viridis_d(name))
  }
  ggplot2::scale_colour_manual(name, values = colours)
}

# Each row's level of the factor at `position`.
level_labels <- function(rows, data, position) {
  labels <- unlist(data$factors[[position]]$labels)
  factor(rows[[paste0("level_", position - 1)]], seq_along(labels) - 1, labels)
}

with_intervals <- function(mapping, position = "identity") {
  list(
    ggplot2::geom_linerange(mapping, position = position, na.rm = TRUE),
    ggplot2::geom_point(position = position, size = 2, na.rm = TRUE)
  )
}

# Names the rows from the top down, by their positions.
row_names <- function(positions, labels) {
  is_first <- !duplicated(positions)
  is_crowded <- sum(is_first) > most_roomy_rows
  labels <- wrapped(labels[is_first], if (is_crowded) 80 else 40)
  list(
    ggplot2::scale_y_reverse(breaks = positions[is_first], labels = labels),
    ggplot2::expand_limits(y = range(positions) + c(-0.3, 0.3)),
    if (is_crowded) ggplot2::theme(axis.text.y = ggplot2::element_text(size = 6, lineheight = 0.8))
  )
}

# Blended means are hollow.
hollow_points <- function(rows) {
  pooled <- rows[rows$pooled, ]
  ggplot2::geom_point(data = pooled, shape = 21, fill = "white", size = 2, na.rm = TRUE, show.legend = FALSE)
}

plot_intervals <- function(rows, data) {
  new_plot(rows, data, ggplot2::aes(.data$value, .data$height)) +
    ggplot2::geom_vline(xintercept = data$reference, colour = "grey60") +
    with_intervals(ggplot2::aes(xmin = .data$low, xmax = .data$high)) +
    row_names(rows$position, rows$label) +
    ggplot2::coord_cartesian(xlim = data$limits)
}

paint_groups <- function(rows, data) {
  rows$series <- in_order(rows$series)
  n_cohorts <- nlevels(rows$series)
  ticks <- data$layers$ticks
  rows$label <- paste0(rows$label, " (", gsub(" ", "\u00a0", paste("n =", rows$sizes)), ")")
  rows$height <- rows$position + 0.3 * (as.integer(rows$series) - (n_cohorts + 1) / 2)
  plot_intervals(rows, data) +
    hollow_points(rows) +
    (if (!is.null(ticks)) ggplot2::scale_x_continuous(breaks = ticks$x, labels = ticks$label)) +
    if (n_cohorts > 1) list(ggplot2::aes(colour = .data$series), colour_scale(NULL, n_cohorts))
}

# A path from term to term or, with a reference, estimates and their intervals.
paint_terms <- function(rows, data) {
  rows$height <- rows$position <- seq_len(nrow(rows))
  if (!is.null(data$reference)) {
    return(plot_intervals(rows, data))
  }
  new_plot(rows, data, ggplot2::aes(.data$value, .data$position)) +
    (if (nrow(rows) > 1) ggplot2::geom_path()) +
    ggplot2::geom_point() +
    row_names(rows$position, rows$label)
}

paint_interaction <- function(rows, data) {
  rows$series <- in_order(rows$series)
  rows$line <- level_labels(rows, data, 2)
  n_lines <- nlevels(rows$line)
  rows$across <- rows$level_0 + 0.24 * (rows$level_1 - (n_lines - 1) / 2) / n_lines
  ticks <- wrapped(unlist(data$factors[[1]]$labels), 12)
  counts <- ggplot2::aes(.data$level_0, .data$count_at, label = paste("n =", .data$count))
  new_plot(rows, data, ggplot2::aes(.data$across, .data$value, colour = .data$line, group = .data$line)) +
    (if (anyDuplicated(rows[c("series", "line")])) ggplot2::geom_line(na.rm = TRUE)) +
    with_intervals(ggplot2::aes(ymin = .data$low, ymax = .data$high)) +
    hollow_points(rows) +
    ggplot2::geom_text(counts, size = 2.6, show.legend = FALSE) +
    colour_scale(data$legend_title, n_lines) +
    ggplot2::scale_x_continuous(breaks = seq_along(ticks) - 1, labels = ticks) +
    ggplot2::scale_y_continuous(breaks = data$layers$ticks$y) +
    ggplot2::coord_cartesian(c(-0.45, length(ticks) - 0.55), data$limits, expand = FALSE) +
    ggplot2::theme(panel.grid.major.x = ggplot2::element_blank()) +
    if (nlevels(rows$series) > 1) ggplot2::facet_wrap("series")
}

paint_cells <- function(cells, data) {
  cells$risk <- ifelse(cells$high_risk, "High risk", "Low risk")
  # The facets have names of our own, because ggplot2 would parse the user's.
  facets <- paste0("factor", seq_along(data$factors))
  for (position in seq_along(facets)) {
    levels <- level_labels(cells, data, position)
    levels(levels) <- paste0(wrapped(data$factors[[position]]$name, 20), "\n", levels(levels))
    cells[[facets[position]]] <- levels
  }
  bars <- rbind(
    cbind(cells, sign = "Positive scores", total = cells$positive),
    cbind(cells, sign = "Negative scores", total = abs(cells$negative))
  )
  bars$sign <- in_order(bars$sign)
  is_column <- seq_along(facets) %% 2 == 1
  facet_by <- function(chosen) do.call(ggplot2::vars, lapply(rev(facets[chosen]), as.name))
  fills <- c("Positive scores" = colours[2], "Negative scores" = colours[1])
  fills <- c(fills, "High risk" = "grey75", "Low risk" = "grey95")
  new_plot(bars, data) +
    ggplot2::geom_rect(
      ggplot2::aes(fill = .data$risk), cells,
      xmin = -Inf, xmax = Inf, ymin = -Inf, ymax = Inf
    ) +
    ggplot2::geom_col(ggplot2::aes(.data$sign, .data$total, fill = .data$sign), width = 0.7) +
    ggplot2::facet_grid(facet_by(!is_column), facet_by(is_column)) +
    ggplot2::scale_fill_manual(NULL, values = fills, breaks = names(fills)) +
    ggplot2::scale_x_discrete(NULL, breaks = NULL) +
    ggplot2::scale_y_continuous(n.breaks = 3)
}

# The last row is the size that was chosen.
paint_cv <- function(rows, data) {
  curves <- utils::head(rows, -1)
  curves$series <- in_order(curves$series)
  new_plot(curves, data, ggplot2::aes(.data$x, .data$y)) +
    (if (!is.null(data$reference)) ggplot2::geom_hline(yintercept = data$reference, colour = "grey60")) +
    (if (anyDuplicated(curves$series)) ggplot2::geom_line(ggplot2::aes(colour = .data$series))) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$series)) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$series), utils::tail(rows, 1), size = 5) +
    colour_scale(NULL, nlevels(curves$series)) +
    ggplot2::scale_shape_manual(NULL, values = 1) +
    ggplot2::scale_x_continuous(breaks = unique(curves$x))
}

paint_null <- function(bins, data) {
  new_plot(bins, data, ggplot2::aes(xmin = .data$low, xmax = .data$high, ymin = 0, ymax = .data$count)) +
    ggplot2::geom_rect(ggplot2::aes(fill = .data$series)) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$reference, colour = .data$reference_label),
      as.data.frame(data[c("reference", "reference_label")]),
      linewidth = 1
    ) +
    ggplot2::scale_fill_manual(NULL, values = "grey60") +
    ggplot2::scale_colour_manual(NULL, values = colours[2])
}

paint_power <- function(rows, data) {
  rows$series <- in_order(rows$series)
  new_plot(rows, data, ggplot2::aes(.data$x, .data$y, colour = .data$series)) +
    ggplot2::geom_hline(
      ggplot2::aes(yintercept = .data$reference, linetype = .data$reference_label),
      as.data.frame(data[c("reference", "reference_label")])
    ) +
    (if (anyDuplicated(rows$series)) ggplot2::geom_line()) +
    with_intervals(ggplot2::aes(ymin = .data$low, ymax = .data$high)) +
    colour_scale(NULL, nlevels(rows$series)) +
    ggplot2::scale_linetype_manual(NULL, values = "dotted") +
    ggplot2::coord_cartesian(ylim = data$limits) +
    ggplot2::theme(legend.position = "right")
}

# By a pair's `grade`: a finding, one that depends on the scale, and none.
graded <- function(rows) {
  rows$series <- factor(rows$series, unique(rows$series[order(rows$grade)]))
  rows
}

grade_scales <- function(rows) {
  grades <- sort(unique(rows$grade)) + 1
  list(
    ggplot2::scale_colour_manual(NULL, values = c(colours[2:1], "grey55")[grades]),
    ggplot2::scale_linetype_manual(NULL, values = c("solid", "42", "12")[grades]),
    ggplot2::scale_shape_manual(NULL, values = c(16, 15, 1)[grades])
  )
}

paint_pairs <- function(rows, data) {
  rows$position <- seq_len(nrow(rows))
  beside <- ggplot2::dup_axis(name = data$legend_title, labels = rows$p)
  new_plot(graded(rows), data, ggplot2::aes(.data$value, .data$position, colour = .data$series)) +
    ggplot2::geom_linerange(ggplot2::aes(xmin = 0, xmax = .data$value)) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$series), size = 2.2) +
    grade_scales(rows) +
    ggplot2::scale_y_reverse(NULL, breaks = rows$position, labels = rows$label, sec.axis = beside) +
    ggplot2::coord_cartesian(xlim = data$limits) +
    ggplot2::theme(axis.text.y = ggplot2::element_text(size = 7, lineheight = 0.8))
}

# The numbers at risk stand in rows below the axis of the curves.
paint_survival <- function(rows, data) {
  rows$series <- in_order(rows$series)
  at_risk <- data$layers$at_risk
  at_risk$series <- factor(at_risk$series, levels(rows$series))
  at_risk$y <- -0.07 * (at_risk$position + 1.3)
  breaks <- c(mean(at_risk$y[at_risk$x == 0]), seq(0, 1, 0.25))
  new_plot(rows, data, ggplot2::aes(.data$x, .data$y, colour = .data$series)) +
    (if (!anyNA(rows$low)) {
      band <- ggplot2::aes(ymin = .data$low, ymax = .data$high, fill = ggplot2::after_scale(.data$colour))
      ggplot2::geom_ribbon(band, alpha = 0.13, linetype = 0, show.legend = FALSE)
    }) +
    ggplot2::geom_line() +
    ggplot2::geom_point(size = 1.2) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey30", linewidth = 0.3) +
    ggplot2::geom_text(ggplot2::aes(label = .data$count), at_risk, size = 2.6, show.legend = FALSE) +
    colour_scale(NULL, nlevels(rows$series)) +
    ggplot2::scale_x_continuous(breaks = unique(at_risk$x)) +
    ggplot2::scale_y_continuous(breaks = breaks, labels = c("At risk", breaks[-1])) +
    without_grid() +
    ggplot2::theme(legend.position = "right")
}
