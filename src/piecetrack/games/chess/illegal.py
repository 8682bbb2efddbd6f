"""Why a chess move is illegal, in a player's words."""

import chess


def why_not_move(board: chess.Board, move: chess.Move) -> str:
    """For an illegal move of one piece, to a square that holds no king and none of its own side."""
    origin, target = move.from_square, move.to_square
    piece = board.piece_at(origin)
    assert piece
    if piece.color != board.turn:
        return f"it was {chess.COLOR_NAMES[board.turn].capitalize()}'s turn"
    if board.is_pseudo_legal(move):
        is_king = piece.piece_type == chess.KING
        return (
            "it puts the king in check" if is_king or not board.is_check() else "it leaves the king in check"
        )
    if piece.piece_type == chess.PAWN:
        return _why_not_pawn(board, origin, target)
    alone = chess.BaseBoard.empty()
    alone.set_piece_at(origin, piece)
    if target not in alone.attacks(origin):
        return f"a {chess.piece_name(piece.piece_type)} doesn't move like that"
    return _in_the_way(board, origin, chess.between(origin, target))


def why_not_castle(board: chess.Board, king: int, rook: int) -> str:
    """For illegal castling in ordinary chess, with nothing between the king and the rook."""
    if not board.clean_castling_rights() >> rook & 1:
        return "the king or that rook has already moved"
    if board.is_check():
        return "the king may not castle out of check"
    if board.is_attacked_by(not board.turn, king + (1 if rook > king else -1)):
        return "the king may not castle through check"
    return "the king may not castle into check"


def _why_not_pawn(board: chess.Board, origin: int, target: int) -> str:
    step, home = (8, chess.BB_RANK_2) if board.turn else (-8, chess.BB_RANK_7)
    if chess.BB_PAWN_ATTACKS[board.turn][origin] >> target & 1:
        return "a pawn moves diagonally only to capture"
    if target == origin + step or (target == origin + 2 * step and home >> origin & 1):
        return _in_the_way(board, origin, chess.between(origin, target) | 1 << target)
    if target == origin + 2 * step:
        return "a pawn moves two squares only from its starting square"
    return "a pawn doesn't move like that"


def _in_the_way(board: chess.Board, origin: int, path: int) -> str:
    first = min(chess.scan_forward(path & board.occupied), key=lambda square: abs(square - origin))
    kind = board.piece_type_at(first)
    assert kind
    return f"the {chess.piece_name(kind)} on {chess.square_name(first)} is in the way"
