"""Standard algebraic notation, without the trial move that makes `Board.san` slow."""

import chess


def san(before: chess.Board, move: chess.Move, after: chess.Board) -> str:
    """The same as `before.san(move)`, for a legal move that leads to `after`."""
    king = (after.kings & after.occupied_co[after.turn]).bit_length() - 1
    if not after.attackers_mask(before.turn, king):
        return _stem(before, move)
    return _stem(before, move) + ("+" if any(after.generate_legal_moves()) else "#")


def _stem(board: chess.Board, move: chess.Move) -> str:
    origin, target = move.from_square, move.to_square
    start, end = chess.SQUARE_NAMES[origin], chess.SQUARE_NAMES[target]
    kind = board.piece_type_at(origin)
    assert kind
    if kind == chess.PAWN:
        text = end if start[0] == end[0] else f"{start[0]}x{end}"
        return f"{text}={chess.piece_symbol(move.promotion).upper()}" if move.promotion else text
    if kind == chess.KING and board.is_castling(move):
        return "O-O" if target > origin else "O-O-O"

    text = chess.piece_symbol(kind).upper()
    alike = board.pieces_mask(kind, board.turn) ^ 1 << origin
    if alike and alike & board.attackers_mask(board.turn, target):
        # A pinned piece is no rival, so only the legal moves can tell.
        rivals = [chess.SQUARE_NAMES[m.from_square] for m in board.generate_legal_moves(alike, 1 << target)]
        same_file = any(rival[0] == start[0] for rival in rivals)
        same_rank = any(rival[1] == start[1] for rival in rivals)
        if rivals:
            text += start[0] if not same_file else start if same_rank else start[1]
    return f"{text}x{end}" if board.occupied >> target & 1 else text + end
